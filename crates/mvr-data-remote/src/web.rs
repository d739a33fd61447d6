//! A package on a static file server.

use mvr_data::Result;
use url::Url;

use crate::net::{Failure, Http, Reply, Span, Transport, below, get_request};

pub(crate) struct WebServer {
    pub(crate) http: Http,
    pub(crate) folder: Url,
}

impl Transport for WebServer {
    fn get(&self, path: &str, span: Span) -> Result<Reply, Failure> {
        let request = get_request(&below(&self.folder, path.split('/')), span)?;
        Reply::of_response(self.http.follow(request, None, |_| {})?)
    }

    fn advice_if_denied(&self) -> String {
        "a web address must be readable without logging in".into()
    }
}
