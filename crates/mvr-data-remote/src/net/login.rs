//! Reading with credentials, or without them if they are refused. Servers refuse bad ones even for public data.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::{Failure, is_transient};

/// Remembers whether a server has refused our credentials, and then answered without them.
#[derive(Debug, Default)]
pub(crate) struct Login {
    is_passed_over: AtomicBool,
}

impl Login {
    /// Makes a request with credentials and, if they are refused, without. If both fail, the credentials are blamed.
    pub(crate) fn read<T>(
        &self,
        with_credentials: impl FnOnce() -> Result<T, Failure>,
        anonymously: impl Fn() -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        if self.is_passed_over.load(Relaxed) {
            match anonymously() {
                Err(failure) if failure.is_denial() => self.is_passed_over.store(false, Relaxed),
                answered => return answered,
            }
            return with_credentials();
        }
        let denial = match with_credentials() {
            Err(failure) if failure.is_denial() => failure,
            answered => return answered,
        };
        match anonymously() {
            Ok(reply) => {
                self.is_passed_over.store(true, Relaxed);
                Ok(reply)
            }
            // Only a reader who may see the data is told that one file of it is absent.
            Err(failure) if is_transient(&failure) || failure.names_absent_file() => Err(failure),
            Err(_) => Err(denial),
        }
    }
}

#[cfg(test)]
mod tests {
    use http::StatusCode;

    use super::*;

    fn answer(status: u16) -> impl Fn() -> Result<u16, Failure> {
        let status = StatusCode::from_u16(status).unwrap();
        move || if status.is_success() { Ok(status.as_u16()) } else { Err(Failure::of_status(status)) }
    }

    fn read(login: &Login, with_credentials: u16, anonymously: u16) -> u16 {
        let reply = login.read(answer(with_credentials), answer(anonymously));
        reply.unwrap_or_else(|failure| failure.refusal().unwrap().status.as_u16())
    }

    #[test]
    fn only_refused_credentials_are_passed_over() {
        for (with, without, expected) in
            [(200, 206, 200), (401, 206, 206), (403, 404, 403), (401, 503, 503), (503, 206, 503)]
        {
            assert_eq!(read(&Login::default(), with, without), expected);
        }
    }

    #[test]
    fn they_are_tried_again_once_anonymous_requests_are_denied() {
        let login = Login::default();
        assert_eq!([read(&login, 401, 206), read(&login, 200, 206), read(&login, 200, 401)], [206, 206, 200]);
        assert_eq!(read(&login, 200, 206), 200);
    }
}
