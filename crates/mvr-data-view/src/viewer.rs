//! Starts the server, and opens it in a browser.

use std::io::Write;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::sync::OnceLock;

use mvr_data::{DataReader, Error, Notice, Result, progress, spelling};
use mvr_data_exchange::{Host, LoadModel};
use tempfile::NamedTempFile;

use crate::options::ViewOptions;
use crate::server;
use crate::site::Site;

const SECRET_BYTES: usize = 16;

/// A read-only web server that has its port, and answers once [`Self::serve`] is called.
pub struct Viewer {
    site: Site,
    listener: TcpListener,
    pub(crate) socket: SocketAddr,
    /// The first segment of every address. It keeps out the machine's other users.
    pub(crate) secret: String,
    /// The page that leads a browser to the address.
    launch_page: OnceLock<NamedTempFile>,
}

impl Viewer {
    /// Takes the port, and reads the judgments and the runs. `packages` are a Raw one, an Embedded one, or both.
    pub fn new(packages: &[DataReader], options: &ViewOptions) -> Result<Self> {
        Self::with_model_loader(packages, options, Host::default().model_loader())
    }

    /// As [`Self::new`], for a viewer that answers questions. It calls `load_model` when the first is asked.
    pub fn with_model_loader(packages: &[DataReader], options: &ViewOptions, load_model: LoadModel) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, options.port)).map_err(|cause| {
            let advice = format!("choose another with {}", spelling::option("port"));
            Error::from(cause).within(format!("port {}", options.port)).followed_by(advice)
        })?;
        let site = Site::load(packages, options, load_model)?;
        progress::end();
        let mut secret = [0; SECRET_BYTES];
        getrandom::fill(&mut secret).map_err(|cause| Error::external(cause.to_string()))?;
        let socket = listener.local_addr()?;
        Ok(Self { site, listener, socket, secret: hex::encode(secret), launch_page: OnceLock::new() })
    }

    /// The address of the first page. It has a random segment, without which every request is refused.
    pub fn address(&self) -> String {
        format!("http://{}/{}/", self.socket, self.secret)
    }

    /// The notes and allowed doubts about the packages and runs. The first page shows them too.
    pub fn warnings(&self) -> &[Notice] {
        &self.site.warnings
    }

    /// Asks the system to show the first page. Where it has no browser, as on a server, nothing happens.
    pub fn open_browser(&self) {
        // Other users can read a program's arguments, so the browser gets the address from a private file.
        if let Ok(page) = self.write_launch_page() {
            open::that_in_background(self.launch_page.get_or_init(|| page).path());
        }
    }

    fn write_launch_page(&self) -> Result<NamedTempFile> {
        let mut page = tempfile::Builder::new().prefix("mvr-data-view-").suffix(".html").tempfile()?;
        write!(page, r#"<!doctype html><meta http-equiv="refresh" content="0; url={}">"#, self.address())?;
        Ok(page)
    }

    /// Answers requests until the [`Progress`](mvr_data::Progress) that watches this thread is cancelled.
    pub fn serve(self) -> Result<()> {
        server::serve(self.listener, self.site, &self.secret)
    }
}
