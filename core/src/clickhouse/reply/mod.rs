//! What a server's HTTP reply means, and whether to retry.
