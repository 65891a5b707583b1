//! Decides whether a replicated PostgreSQL partition may be dropped.
