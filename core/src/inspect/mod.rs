//! Names what a body is and what is wrong with it.
