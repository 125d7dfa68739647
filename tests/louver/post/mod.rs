//! What happens to a picture after tracing.
