//! Talking to a server that may be slow, broken or hostile. Async code ends here: every call blocks.

mod body;
mod download;
mod failure;
mod http;
mod login;
mod refusal;
mod retry;
mod runtime;
mod transport;

pub(crate) use body::collect;
pub(crate) use download::{SizeLimit, begin_fetching, count_fetched, download, is_disk_full, not_a_digest};
pub(crate) use failure::Failure;
pub(crate) use login::Login;
pub(crate) use retry::{is_transient, retrying, retrying_briefly, until_intact};
pub(crate) use runtime::block_on;
pub(crate) use transport::{Reply, Span, Transport};

pub(crate) use self::http::{Bearer, Http, Request, Response, below, get_request, header, request, setting};
