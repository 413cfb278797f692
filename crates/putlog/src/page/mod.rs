//! Tools in the page, through WebMCP.
