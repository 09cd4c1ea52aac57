"""HTTP and gRPC plumbing that the services share."""
