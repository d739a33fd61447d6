//! What `ask` reads and prints.

use std::io::IsTerminal;
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::time::Duration;

use mvr_data::text::{in_columns, printable, shortened};
use mvr_data::{Error, Result, progress};
use mvr_data_exchange::commands::Ask;
use mvr_data_exchange::{Answer, Answers, Command, Hit, Host};

use crate::outcome::Outcome;

/// How much of an object's text is printed, unless the output is JSON.
const SHOWN_CHARS: usize = 200;
/// How often a wait for the next question checks for Ctrl-C.
const TICK: Duration = Duration::from_millis(50);

pub(crate) fn ask(request: Ask, host: &Host<'_>) -> Result<Outcome> {
    let is_typed = request.asked.texts.is_empty() && std::io::stdin().is_terminal();
    let style = Style { is_json: request.json, repeats_questions: request.asked.texts.len() != 1 && !is_typed };
    if !request.asked.texts.is_empty() {
        return style.outcome_of(request.run(host)?);
    }
    let (mut conversation, warnings) = request.start(host)?;
    let remarks = Vec::from_iter(is_typed.then(|| "Type a question on each line. Press Ctrl-D to stop.".into()));
    Outcome { remarks, warnings, ..Outcome::default() }.print()?;

    let lines = read_lines();
    let mut is_first = true;
    while let Some(question) = next_question(&lines)? {
        let mut found = conversation.ask(&[question])?;
        // Each search expects the same recall.
        found.recall = found.recall.filter(|_| std::mem::take(&mut is_first));
        if !style.outcome_of(found)?.print()? {
            break;
        }
    }
    Ok(Outcome::default())
}

/// The lines of standard input. Another thread reads them, since Ctrl-C does not end a read.
fn read_lines() -> Receiver<Result<String>> {
    let (sender, lines) = sync_channel(1);
    std::thread::spawn(move || {
        std::io::stdin().lines().zip(1u64..).try_for_each(|(line, number)| {
            sender.send(line.map_err(|cause| Error::invalid(cause).within(format!("standard input, line {number}"))))
        })
    });
    lines
}

/// The next line that is not blank, or `None` at the end of the input.
fn next_question(lines: &Receiver<Result<String>>) -> Result<Option<String>> {
    loop {
        progress::check_cancelled()?;
        match lines.recv_timeout(TICK) {
            Ok(line) => match line?.trim_start_matches('\u{feff}') {
                question if question.trim().is_empty() => {}
                question => return Ok(Some(question.into())),
            },
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return Ok(None),
        }
    }
}

#[derive(Clone, Copy)]
struct Style {
    is_json: bool,
    /// Whether each answer starts with its question.
    repeats_questions: bool,
}

impl Style {
    fn outcome_of(self, found: Answers) -> Result<Outcome> {
        let remarks = Vec::from_iter(found.recall.map(|recall| recall.to_string()));
        let mut outcome = Outcome { remarks, warnings: found.warnings, ..Outcome::default() };
        for answer in &found.answers {
            if self.is_json {
                outcome.json_line(answer)?;
            } else {
                self.add_table(&mut outcome, answer);
            }
        }
        Ok(outcome)
    }

    fn add_table(self, outcome: &mut Outcome, answer: &Answer) {
        if self.repeats_questions {
            outcome.line(&answer.query);
        }
        in_columns(&Vec::from_iter(answer.results.iter().map(cells_of))).iter().for_each(|line| outcome.line(line));
        if self.repeats_questions {
            outcome.line("");
        }
    }
}

fn cells_of(hit: &Hit) -> Vec<String> {
    let text = match hit.text.as_deref().map(|text| Vec::from_iter(text.split_whitespace().take(SHOWN_CHARS))) {
        None => "(not in the Raw package)".into(),
        Some(words) if words.is_empty() => "(no text)".into(),
        Some(words) => shortened(&words.join(" "), SHOWN_CHARS),
    };
    vec![hit.rank.to_string(), format!("{:.4}", hit.score), printable(&hit.object_id).into(), text]
}
