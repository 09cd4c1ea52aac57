apiVersion: v2
name: kithguard
description: Moderates generated images by the guidelines of the communities they depict
type: application
version: 0.2.0
appVersion: 0.2.0
