//! Progress bars and signals.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use mvr_data::{Progress, Stage};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

const TICK: Duration = Duration::from_millis(25);
/// How long work runs before a bar is shown.
const BAR_DELAY: Duration = Duration::from_millis(400);

/// Runs `work` under a progress bar. The first signal cancels it, so that it cleans up; a second ends the process.
///
/// Also returns the signal's number, if one arrived.
pub(crate) fn supervise<T>(work: impl FnOnce() -> T) -> (T, Option<u8>) {
    let progress = Progress::new();
    let caught_signal = Arc::new(AtomicUsize::new(0));
    let exit_on_signal = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        // Registering fails only for signals that cannot be caught, and these two can.
        let _ = flag::register_conditional_shutdown(signal, 128 + signal, exit_on_signal.clone())
            .and_then(|_| flag::register_usize(signal, caught_signal.clone(), signal as usize));
    }
    let result = std::thread::scope(|scope| {
        // The sender is dropped when the work ends, which stops the loop below.
        let (_running, finished) = mpsc::channel::<()>();
        let progress = &progress;
        let caught_signal = &caught_signal;
        scope.spawn(move || {
            let start = Instant::now();
            let mut bar = Bar::default();
            while finished.recv_timeout(TICK) == Err(mpsc::RecvTimeoutError::Timeout) {
                if caught_signal.load(SeqCst) != 0 {
                    progress.cancel();
                    // Set here and not in the handler, since wrappers such as `timeout` deliver one signal twice.
                    exit_on_signal.store(true, SeqCst);
                }
                match progress.stage() {
                    Some(stage) if start.elapsed() > BAR_DELAY => bar.show(stage),
                    _ => bar = Bar::default(),
                }
            }
        });
        progress.watch(work)
    });
    (result, u8::try_from(caught_signal.load(SeqCst)).ok().filter(|signal| *signal != 0))
}

/// Draws only where standard error is a terminal, and clears itself when dropped.
#[derive(Default)]
struct Bar(Option<(Stage, ProgressBar)>);

impl Bar {
    fn show(&mut self, stage: Stage) {
        // Each stage gets a bar of its own.
        self.0.take_if(|(shown, _)| (shown.name, shown.total) != (stage.name, stage.total));
        let (_, bar) = self.0.get_or_insert_with(|| {
            let template = match (stage.unit, stage.total) {
                ("", _) => "{prefix} {spinner}",
                ("bytes", Some(_)) => "{prefix} {wide_bar} {bytes}/{total_bytes}, {eta} left",
                ("bytes", None) => "{prefix} {spinner} {bytes}",
                (_, Some(_)) => "{prefix} {wide_bar} {human_pos}/{human_len} {msg}, {eta} left",
                (_, None) => "{prefix} {spinner} {human_pos} {msg}",
            };
            let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
            let bar = stage.total.map_or_else(ProgressBar::no_length, ProgressBar::new).with_style(style);
            (stage, bar.with_prefix(stage.name).with_message(stage.unit).with_position(stage.done))
        });
        bar.set_position(stage.done);
    }
}
