//! A workbench's MCP servers: the host's own, then those of `mcp.json`, which may change at any time.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use async_trait::async_trait;
use futures_util::future::join_all;

use super::listing::Listing;
use super::server::{Server, problem_in};
use super::{Surroundings, file, lock, tool};
use crate::{
    Error, ErrorKind, Event, Events, McpServer, McpStatus, Result, Tool, ToolContext, ToolSource,
};

type Stamp = Option<(SystemTime, u64)>;

pub(crate) struct Servers {
    around: Arc<Surroundings>,
    file: Option<PathBuf>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    given: Vec<McpServer>,
    /// Of the file as it was last read. None if the servers must be put together again.
    stamp: Option<Stamp>,
    /// The file's last good content, which stays in use while somebody edits it.
    entries: Vec<file::Entry>,
    unreadable: Option<Error>,
    servers: Vec<Arc<Server>>,
    offered: Arc<[Arc<dyn Tool>]>,
    offered_from: Vec<Arc<Listing>>,
    /// A conversation is warned of each problem once.
    warned: (String, Vec<String>),
}

impl Servers {
    pub fn new(given: Vec<McpServer>, around: Surroundings) -> Result<Self> {
        given.iter().try_for_each(check)?;
        let file = around.home.as_ref().map(|home| home.join("mcp.json"));
        Ok(Self {
            around: Arc::new(around),
            file,
            state: State { given, ..State::default() }.into(),
        })
    }

    pub fn statuses(&self) -> Result<Vec<McpStatus>> {
        let statuses = self.current().iter().map(|server| server.status()).collect();
        lock(&self.state).unreadable.clone().map_or(Ok(statuses), Err)
    }

    pub async fn add(&self, server: McpServer) -> Result<()> {
        check(&server)?;
        let name = server.name.clone();
        if self.named(&name).is_ok() {
            return Err(Error::input(format!(
                "there is an MCP server \"{name}\"; remove it first"
            )));
        }
        match self.file.clone() {
            Some(path) => edit(path, name, Some(server)).await?,
            None => lock(&self.state).given.push(server),
        }
        lock(&self.state).stamp = None;
        Ok(())
    }

    /// Its process has ended, and its sign-in is forgotten, when this returns.
    pub async fn remove(&self, name: &str) -> Result<()> {
        let server = self.named(name)?;
        let in_file = lock(&self.state).entries.iter().any(|(known, _)| known.name == name);
        if let Some(path) = self.file.clone().filter(|_| in_file) {
            edit(path, name.into(), None).await?;
        }
        {
            let mut state = lock(&self.state);
            state.given.retain(|known| known.name != name);
            state.stamp = None;
        }
        server.retired.cancel();
        server.stop().await;
        server.sign_in.forget().await
    }

    pub async fn test(&self, name: &str, events: &Events) -> Result<McpStatus> {
        let server = self.named(name)?;
        server.restart(events).await?;
        Ok(server.status())
    }

    pub async fn begin_login(&self, name: &str) -> Result<String> {
        let server = self.named(name)?;
        // Its refusal says where to sign in, and for what.
        let _ = server.restart(&(Arc::new(|_: Event| {}) as Events)).await;
        Box::pin(server.sign_in.begin()).await
    }

    pub async fn finish_login(&self, name: &str, events: &Events) -> Result<McpStatus> {
        Box::pin(self.named(name)?.sign_in.finish()).await?;
        self.test(name, events).await
    }

    pub async fn stop(&self) {
        let servers = lock(&self.state).servers.clone();
        join_all(servers.iter().map(|server| server.stop())).await;
    }

    fn named(&self, name: &str) -> Result<Arc<Server>> {
        let found = self.current().into_iter().find(|server| server.settings.name == name);
        let missing =
            || Error::new(ErrorKind::NotFound, format!("there is no MCP server \"{name}\""));
        found.ok_or_else(|| lock(&self.state).unreadable.clone().unwrap_or_else(missing))
    }

    /// While nothing changes, this costs one look at the file's time.
    fn current(&self) -> Vec<Arc<Server>> {
        let about = self.file.as_ref().and_then(|path| path.metadata().ok());
        let stamp = about.and_then(|about| Some((about.modified().ok()?, about.len())));
        let mut state = lock(&self.state);
        if state.stamp.replace(stamp) == Some(stamp) {
            return state.servers.clone();
        }
        match self.file.as_deref().map(file::read).transpose() {
            Ok(entries) => (state.entries, state.unreadable) = (entries.unwrap_or_default(), None),
            Err(error) => state.unreadable = Some(error),
        }
        let mut old = std::mem::take(&mut state.servers);
        let mut servers: Vec<Arc<Server>> = Vec::new();
        let given = state.given.iter().map(|server| (server.clone(), None));
        for entry in given.chain(state.entries.clone()) {
            if servers.iter().all(|known| known.settings.name != entry.0.name) {
                let same = |it: &Arc<Server>| {
                    it.settings == entry.0 && it.problem.is_none() && !it.retired.is_cancelled()
                };
                servers.push(match old.iter().position(same) {
                    Some(at) => old.swap_remove(at),
                    None => Arc::new(Server::new(entry, &self.around)),
                });
            }
        }
        for server in old {
            server.retired.cancel();
            tokio::spawn(async move { server.stop().await });
        }
        state.servers.clone_from(&servers);
        servers
    }
}

impl Drop for Servers {
    /// Ends the starts that go on in the background, which would keep their servers alive.
    fn drop(&mut self) {
        lock(&self.state).servers.iter().for_each(|server| server.retired.cancel());
    }
}

fn check(server: &McpServer) -> Result<()> {
    let wrong = |problem| Error::config(format!("MCP server \"{}\": {problem}", server.name));
    problem_in(server).map_or(Ok(()), |problem| Err(wrong(problem)))
}

async fn edit(path: PathBuf, name: String, server: Option<McpServer>) -> Result<()> {
    crate::error::blocking(move || file::edit(&path, &name, server.as_ref())).await
}

#[async_trait]
impl ToolSource for Servers {
    async fn tools(&self, ctx: &ToolContext) -> Arc<[Arc<dyn Tool>]> {
        let mut servers = self.current();
        servers.retain(|server| !server.settings.disabled);
        let listings = join_all(servers.iter().map(|server| server.listing(&ctx.run.events))).await;

        let mut state = lock(&self.state);
        let problems = listings.iter().filter_map(|listing| listing.as_ref().err());
        for Error { message, .. } in problems.cloned().chain(state.unreadable.clone()) {
            if state.warned.0 != ctx.conversation() {
                state.warned = (ctx.conversation().to_owned(), Vec::new());
            }
            if !state.warned.1.contains(&message) {
                state.warned.1.push(message.clone());
                ctx.run.events.emit(Event::Warning { text: message });
            }
        }
        let now = listings.iter().flatten();
        if !now.clone().map(Arc::as_ptr).eq(state.offered_from.iter().map(Arc::as_ptr)) {
            let listed = servers
                .iter()
                .zip(&listings)
                .filter_map(|(server, it)| Some((server, it.as_ref().ok()?)));
            state.offered =
                listed.flat_map(|(server, listing)| tool::all(server, listing)).collect();
            state.offered_from = now.cloned().collect();
        }
        state.offered.clone()
    }

    fn mask(&self, result: &mut String) {
        lock(&self.state).servers.iter().for_each(|server| server.mask(result));
    }
}
