//! HTTP. Async code ends here: pages are made by plain functions, on threads of their own.

mod guard;
mod jobs;
mod payload;
mod routes;
#[cfg(test)]
mod tests;

pub(crate) use routes::serve;
