//! Progress bars and signals.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use mvr_data::{Progress, Stage};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

const TICK: Duration = Duration::from_millis(25);
/// Quick work shows no bar.
const QUIET: Duration = Duration::from_millis(400);

/// Runs `work` under a progress bar. The first signal cancels it, so that it cleans up; a second ends the process.
///
/// Gives the signal's number too, if there was one.
pub(crate) fn supervise<T>(work: impl FnOnce() -> T) -> (T, Option<u8>) {
    let (progress, caught, armed) = (Progress::new(), Arc::new(AtomicUsize::new(0)), Arc::new(AtomicBool::new(false)));
    for signal in [SIGINT, SIGTERM] {
        let _these_signals_can_be_caught = flag::register_conditional_shutdown(signal, 128 + signal, armed.clone())
            .and_then(|_| flag::register_usize(signal, caught.clone(), signal as usize));
    }
    let result = std::thread::scope(|scope| {
        let (_running, finished) = mpsc::channel::<()>();
        let (progress, caught) = (&progress, &caught);
        scope.spawn(move || {
            let (start, mut bar) = (Instant::now(), Bar::default());
            while finished.recv_timeout(TICK) == Err(mpsc::RecvTimeoutError::Timeout) {
                if caught.load(SeqCst) != 0 {
                    progress.cancel();
                    // Only now, since wrappers such as `timeout` deliver one signal twice.
                    armed.store(true, SeqCst);
                }
                progress.stage().filter(|_| start.elapsed() > QUIET).into_iter().for_each(|stage| bar.show(stage));
            }
        });
        progress.watch(work)
    });
    (result, u8::try_from(caught.load(SeqCst)).ok().filter(|signal| *signal != 0))
}

/// Draws only where standard error is a terminal, and clears itself when dropped.
#[derive(Default)]
struct Bar(Option<(Stage, ProgressBar)>);

impl Bar {
    fn show(&mut self, stage: Stage) {
        self.0.take_if(|(shown, _)| (shown.name, shown.total) != (stage.name, stage.total));
        let (_, bar) = self.0.get_or_insert_with(|| {
            let template = match (stage.unit, stage.total) {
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
