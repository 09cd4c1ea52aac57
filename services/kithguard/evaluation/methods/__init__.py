"""The ways of telling harmful images from safe ones that `kithguard eval` compares."""
