//! Panics as errors. A dependency's panic on damaged input is bad input; any other panic is a bug of ours.

use std::any::Any;
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Mutex, Once};

use super::{Error, ErrorKind, Result};

thread_local! {
    static IS_DECODING: Cell<bool> = const { Cell::new(false) };
}

/// The latest bug's message and location. It is shared, because a worker's panic is caught on another thread.
static LATEST_BUG: Mutex<Option<(String, String)>> = Mutex::new(None);

fn message_of(payload: &(dyn Any + Send)) -> &str {
    let formatted = payload.downcast_ref::<String>().map(String::as_str);
    let literal = payload.downcast_ref::<&str>().copied();
    formatted.or(literal).unwrap_or("unknown cause")
}

/// Installs the panic hook that lets [`catch_bugs`] give a location, and keeps decoders' panics off the terminal.
///
/// Only front ends call it: a Rust program owns its hook.
pub fn record_panics() {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| {
        let earlier_hook = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if IS_DECODING.get() {
                return;
            }
            if let Some(location) = panic.location()
                && let Ok(mut latest) = LATEST_BUG.try_lock()
            {
                *latest = Some((message_of(panic.payload()).to_owned(), location.to_string()));
            }
            earlier_hook(panic);
        }));
    });
}

fn location_of(message: &str) -> Option<String> {
    let latest = LATEST_BUG.try_lock().ok()?;
    let (recorded_message, location) = latest.as_ref()?;
    (recorded_message == message).then(|| location.clone())
}

/// Runs a front end's whole call, and turns a panic into an [`ErrorKind::Internal`] error.
pub fn catch_bugs<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let cause = message_of(&*payload);
        let place = location_of(cause).map(|location| format!(" at {location}")).unwrap_or_default();
        let message = format!("internal error{place}: {cause}. This is a bug in MVR-Data; please report it");
        Err(Error::new(ErrorKind::Internal, message))
    })
}

/// Runs a dependency's decoder, which may panic on damaged input.
///
/// `decode` must hold nothing but the dependency's calls, or a bug of ours would be blamed on the data.
pub fn guard_decoder<T>(decode: impl FnOnce() -> Result<T>) -> Result<T> {
    let was_decoding = IS_DECODING.replace(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(decode));
    IS_DECODING.set(was_decoding);
    outcome
        .unwrap_or_else(|payload| Err(Error::invalid(format!("the data cannot be decoded: {}", message_of(&*payload)))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bug_on_a_worker_thread_is_an_internal_error_with_its_location() {
        record_panics();
        let line = line!() + 1;
        let worker = std::thread::spawn(|| panic!("a planted bug"));
        let error = catch_bugs::<()>(|| worker.join().unwrap_or_else(|panic| panic::resume_unwind(panic))).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Internal);
        assert!(error.message().contains(&format!("panics.rs:{line}:")), "{error}");
        assert!(error.message().contains("a planted bug") && !error.message().contains("decoded"), "{error}");
    }

    #[test]
    fn a_decoders_panic_is_bad_input() {
        let error = catch_bugs::<()>(|| guard_decoder(|| panic!("offset out of range"))).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidInput);
        assert_eq!(error.message(), "the data cannot be decoded: offset out of range");
    }
}
