//! What all requests share.

use super::jobs::Jobs;
use crate::pages::Page;
use crate::site::Site;

pub(super) struct Server {
    pub(super) site: Site,
    pub(super) jobs: Jobs<Page>,
}
