"""Every Prometheus metric. Labels come from routes, settings and guidelines, never from a request."""

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics

disable_created_metrics()  # type: ignore[no-untyped-call]

_SECONDS = (0.001, 0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120)

REQUESTS = Counter("kithguard_requests", "Calls answered.", ["interface", "route", "status"])
REQUEST_SECONDS = Histogram(
    "kithguard_request_seconds", "Time to answer a call.", ["interface", "route"], buckets=_SECONDS
)
STAGE_SECONDS = Histogram("kithguard_stage_seconds", "Time in each stage.", ["stage"], buckets=_SECONDS)
MODERATIONS = Counter("kithguard_moderations", "Images, by decision or error code.", ["outcome"])
DECISIONS = Counter("kithguard_decisions", "Each community's decisions.", ["community", "decision"])
HARMS = Counter("kithguard_harms", "Each harm's results.", ["community", "harm", "status"])
UNCHECKED = Counter("kithguard_unchecked", "Times that a community could not be checked.", ["community"])
UNUSED_DETECTORS = Counter(
    "kithguard_unused_detectors", "Times that a head or adapter no longer fitted.", ["community", "harm"]
)
CACHE_LOOKUPS = Counter("kithguard_cache_lookups", "Look-ups of a frame's answers.", ["tier", "result"])
GUIDELINE_VERSION = Gauge("kithguard_guideline_version", "The version in use.", ["community"])
QUEUE_DEPTH = Gauge("kithguard_queue_depth", "Frames waiting for the model, or being answered.")
BATCH_SIZE = Histogram("kithguard_batch_size", "Frames in one call to the engine.", buckets=(1, 2, 4, 8, 16))
DEPENDENCY_UP = Gauge("kithguard_dependency_up", "1 while another service answers.", ["dependency"])
SNAPSHOT_AGE = Gauge("kithguard_snapshot_age_seconds", "Time since the registry last confirmed the versions.")
TRAINING = Gauge("kithguard_training", "Jobs that this process is working on.")
TRAINING_ATTEMPTS = Counter("kithguard_training_attempts", "Attempts at a job.", ["method", "outcome"])
JOB_WAIT = Gauge("kithguard_job_wait_seconds", "The age of the oldest job that waits for a trainer.")
QUEUED = Counter("kithguard_review_queued", "Images sent for review: queued, or why not.", ["result"])
REVIEW_FILL = Gauge("kithguard_review_fill", "The share of each of the queue's caps that is in use.", ["cap"])
WEBHOOKS = Counter("kithguard_webhooks", "Attempts to deliver an outcome.", ["result"])
