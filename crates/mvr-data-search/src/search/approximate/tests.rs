//! Approximate search on seeded packages.
