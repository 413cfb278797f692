//! The application's routes as tools.
