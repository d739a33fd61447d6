//! A prefix in a bucket, on any cloud.

use std::sync::{Arc, Mutex};

use futures::{StreamExt, TryStreamExt};
use http::StatusCode;
use mvr_data::Result;
use mvr_data::threads::locked;
use object_store::multipart::MultipartStore;
use object_store::path::Path;
use object_store::{GetOptions, GetRange, ObjectStore};

use super::connector::{IsDownload, to_failure};
use super::settings::is_region;
use super::token::Signed;
use crate::address::joined;
use crate::net::{Failure, Login, Reply, Span, Transport, block_on, retrying};

pub(crate) trait Store: ObjectStore + MultipartStore {}

impl<S: ObjectStore + MultipartStore> Store for S {}

/// The bucket as it is reached with credentials, and without.
#[derive(Clone)]
pub(super) struct Stores {
    pub(super) signed: Signed<Arc<dyn Store>>,
    pub(super) anonymous: Arc<dyn Store>,
}

/// Makes the stores anew for another region.
pub(super) type Relocate = Box<dyn Fn(&str) -> Result<Stores> + Send + Sync>;

pub(crate) struct Bucket {
    stores: Mutex<Stores>,
    login: Login,
    pub(super) prefix: String,
    pub(super) advice_if_denied: String,
    pub(super) relocate: Option<Relocate>,
}

impl Bucket {
    pub(super) fn new(
        signed: Signed<Arc<dyn Store>>,
        anonymous: Arc<dyn Store>,
        prefix: &str,
        how_to_log_in: &str,
    ) -> Self {
        let advice_if_denied = match signed {
            None => format!("no credentials were found, so {how_to_log_in}"),
            Some(_) => "check the address, and that your credentials are current and may use it".into(),
        };
        let stores = Mutex::new(Stores { signed, anonymous });
        Self { stores, login: Login::default(), prefix: prefix.into(), advice_if_denied, relocate: None }
    }

    /// Makes a request about the file at `path` below the prefix, until it succeeds or is not worth another try.
    pub(super) fn call<T>(
        &self,
        path: &str,
        request: impl AsyncFn(&dyn Store, &Path) -> object_store::Result<T>,
    ) -> Result<T, Failure> {
        retrying(|| self.call_at(&joined(&self.prefix, path), &request))
    }

    /// Makes one request about any key, with the credentials if there are any.
    pub(super) fn call_at<T>(
        &self,
        key: &str,
        request: impl AsyncFn(&dyn Store, &Path) -> object_store::Result<T>,
    ) -> Result<T, Failure> {
        self.call_through(|stores| stores.signed.unwrap_or(Ok(stores.anonymous)), key, request)
    }

    /// Makes one request through the store that is chosen. If S3 names another region, it is repeated there.
    fn call_through<T>(
        &self,
        choose: impl Fn(Stores) -> Result<Arc<dyn Store>, Failure>,
        key: &str,
        request: impl AsyncFn(&dyn Store, &Path) -> object_store::Result<T>,
    ) -> Result<T, Failure> {
        let key = Path::parse(key).map_err(mvr_data::Error::invalid)?;
        let attempt = || {
            let store = choose(locked(&self.stores).clone())?;
            block_on(async { request(&*store, &key).await.map_err(to_failure) })
        };
        let failure = match attempt() {
            Err(failure) => failure,
            done => return done,
        };
        let wrong_region_statuses =
            [StatusCode::MOVED_PERMANENTLY, StatusCode::TEMPORARY_REDIRECT, StatusCode::BAD_REQUEST];
        let refusal = failure.refusal().filter(|refusal| wrong_region_statuses.contains(&refusal.status));
        let region = refusal.and_then(|refusal| refusal.bucket_region.as_deref());
        let region = region.filter(|region| is_region(region));
        let (Some(region), Some(relocate)) = (region, &self.relocate) else { return Err(failure) };
        *locked(&self.stores) = relocate(region)?;
        attempt()
    }
}

impl Transport for Bucket {
    fn get(&self, path: &str, span: Span) -> Result<Reply, Failure> {
        let range = match span {
            Span { start: 0, end: None } => None,
            Span { start, end: None } => Some(GetRange::Offset(start)),
            Span { start, end: Some(end) } => Some(GetRange::Bounded(start..end)),
        };
        let mut options = GetOptions { range, ..GetOptions::default() };
        options.extensions.insert(IsDownload);
        let key = joined(&self.prefix, path);
        let get = async |store: &dyn Store, key: &Path| store.get_opts(key, options.clone()).await;
        let anonymously = || self.call_through(|stores| Ok(stores.anonymous), &key, get);
        let has_credentials = locked(&self.stores).signed.is_some();
        let found =
            if has_credentials { self.login.read(|| self.call_at(&key, get), anonymously) } else { anonymously() }?;
        let range = found.range.clone();
        let body = found.into_stream().map_err(to_failure).boxed();
        Ok(Reply { start: range.start, length: Some(range.end - range.start), body })
    }

    fn advice_if_denied(&self) -> String {
        self.advice_if_denied.clone()
    }
}
