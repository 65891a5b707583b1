//! Each series' previous value, over rows that arrive in order.
