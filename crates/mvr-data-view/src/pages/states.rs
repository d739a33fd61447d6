//! The pages that stand in for another: one that is slow, has failed, or needs a large download.

use askama::Template;
use axum::http::StatusCode;
use mvr_data::error::catch_bugs;
use mvr_data::{Error, ErrorKind, Result, Stage};

use super::page::FetchRequest;
use super::{Failure, Page};
use crate::links::Detour;
use crate::widgets::thousands;

#[derive(Template)]
#[template(path = "state.html")]
enum State {
    #[template(block = "waiting")]
    Waiting { step: String, percent: Option<u64> },
    #[template(block = "failed")]
    Failed { title: &'static str, message: String, is_damaged: bool },
    #[template(block = "fetch")]
    NeedsFetch { request: FetchRequest },
}

impl State {
    fn into_page(self, status: StatusCode, title: &str) -> Page {
        // These templates hold nothing that can fail.
        Page { status, title: title.into(), body: self.render().unwrap_or_default(), ..Page::default() }
    }
}

/// Stands in for the slow page at `address`.
pub(crate) fn waiting(stage: Option<Stage>, address: &str) -> Page {
    let step = match stage {
        Some(Stage { name, unit: "", .. }) => name.into(),
        Some(Stage { name, unit, done, total: Some(total), .. }) => {
            format!("{name}: {} of {} {unit}", thousands(done), thousands(total))
        }
        Some(Stage { name, unit, done, .. }) => format!("{name}: {} {unit}", thousands(done)),
        None => "reading the package".into(),
    };
    let percent = stage.and_then(|stage| (100 * stage.done).checked_div(stage.total?));
    let page = State::Waiting { step, percent }.into_page(StatusCode::ACCEPTED, "Working");
    Page { refresh: Some(Detour::AskAgain.to(address)), ..page }
}

pub(crate) fn status_of(error: &Error) -> StatusCode {
    match error.kind() {
        ErrorKind::UnknownId => StatusCode::NOT_FOUND,
        ErrorKind::InvalidInput | ErrorKind::WrongType => StatusCode::BAD_REQUEST,
        _ => StatusCode::INTERNAL_SERVER_ERROR,
    }
}

pub(crate) fn failed(failure: Failure) -> Page {
    let error = match failure {
        Failure::Error(error) => error,
        Failure::NeedsFetch(request) => return State::NeedsFetch { request }.into_page(StatusCode::OK, "Download"),
    };
    let status = status_of(&error);
    let title = if status == StatusCode::NOT_FOUND { "Not found" } else { "This page cannot be shown" };
    let is_damaged = matches!(error.kind(), ErrorKind::Damaged | ErrorKind::Incomplete);
    State::Failed { title, message: error.to_string(), is_damaged }.into_page(status, title)
}

/// The page that `make` gives, or else one that says why there is none.
pub(crate) fn catch_failure(make: impl FnOnce() -> Result<Page, Failure>) -> Page {
    catch_bugs(|| Ok(make())).map_err(Failure::from).flatten().unwrap_or_else(failed)
}
