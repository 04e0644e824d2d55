//! Collects a host's settings and plugins.

use std::path::Path;
use std::sync::Arc;

use super::Workbench;
use super::assembly::assemble;
use crate::{
    CodeRule, Config, Expert, Limits, ModelConfig, ModelProvider, Permission, Policy, Result,
    RouterConfig, Store, Tool, providers,
};

/// Describes a [`Workbench`]. Only a model is needed.
#[derive(Default)]
#[must_use]
pub struct Builder {
    pub(super) config: Config,
    pub(super) providers: Vec<Arc<dyn ModelProvider>>,
    pub(super) tools: Vec<Arc<dyn Tool>>,
    pub(super) skills: Vec<Arc<dyn crate::Skill>>,
    pub(super) embedder: Option<Arc<dyn crate::Embedder>>,
    pub(super) hooks: Vec<Arc<dyn crate::Hook>>,
    pub(super) store: Option<Arc<dyn Store>>,
    pub(super) code_rules: Vec<(String, Box<dyn CodeRule>)>,
    /// Set only by the methods that need it, so that a program which calls none of them is
    /// linked without the built-in tools, skills, stores and MCP.
    assemble: Option<fn(Self) -> Result<Workbench>>,
    /// Likewise, for the code that installs and starts a `local` model.
    pub(super) open_model: Option<providers::Open>,
}

impl From<Config> for Builder {
    fn from(config: Config) -> Self {
        Self { config, ..Self::default() }.with_builtins()
    }
}

impl Builder {
    /// Adds a model: `provider:model`, `local`, or a [`ModelConfig`]. The first is the default.
    pub fn model(mut self, model: impl Into<ModelConfig>) -> Self {
        self.config.models.push(model.into());
        self.open_model = Some(providers::open);
        self
    }

    /// Adds a model on a server that speaks Chat Completions and needs no key.
    pub fn model_at(mut self, name: impl Into<String>, base_url: impl Into<String>) -> Self {
        self.config.models.push(ModelConfig::compatible(name, base_url));
        self
    }

    /// Adds a model of the host's own. These come before those of [`model`](Self::model).
    pub fn provider(mut self, provider: impl ModelProvider + 'static) -> Self {
        self.providers.push(Arc::new(provider));
        self
    }

    /// Adds a tool.
    pub fn tool(mut self, tool: impl Tool + 'static) -> Self {
        self.tools.push(Arc::new(tool));
        self
    }

    /// Adds a skill of the host's own.
    pub fn skill(mut self, skill: impl crate::Skill + 'static) -> Self {
        self.skills.push(Arc::new(skill));
        self.with_builtins()
    }

    /// Looks for skills in and under this folder.
    pub fn skill_dir(mut self, folder: impl AsRef<Path>) -> Self {
        self.config.skill_dirs.push(folder.as_ref().to_string_lossy().into_owned());
        self.with_builtins()
    }

    /// Offers the built-in skills.
    pub fn builtin_skills(mut self) -> Self {
        self.config.builtin_skills = Some(true);
        self.with_builtins()
    }

    /// Searches by meaning as well as by words, with an embedding model of the host's own.
    pub fn embedder(mut self, embedder: impl crate::Embedder + 'static) -> Self {
        self.embedder = Some(Arc::new(embedder));
        self
    }

    /// Offers the built-in tools, which work in the [`workspace`](Self::workspace).
    pub fn builtin_tools(mut self) -> Self {
        self.config.builtin_tools = Some(true);
        self.with_builtins()
    }

    /// Adds code that runs before and after every tool call.
    pub fn hook(mut self, hook: impl crate::Hook + 'static) -> Self {
        self.hooks.push(Arc::new(hook));
        self
    }

    /// Keeps conversations in a store of the host's choice.
    pub fn store(mut self, store: impl Store + 'static) -> Self {
        self.store = Some(Arc::new(store));
        self
    }

    /// Keeps conversations and other data in this folder, so that they outlast the process.
    pub fn home(mut self, folder: impl AsRef<Path>) -> Self {
        self.config.home = Some(folder.as_ref().to_string_lossy().into_owned());
        self.with_builtins()
    }

    /// Sets the folder that tools work in.
    pub fn workspace(mut self, folder: impl AsRef<Path>) -> Self {
        self.config.workspace = Some(folder.as_ref().to_string_lossy().into_owned());
        self
    }

    /// Sets the system prompt.
    pub fn instructions(mut self, instructions: impl Into<String>) -> Self {
        self.config.instructions = Some(instructions.into());
        self
    }

    /// Sets how much runs may do without asking.
    pub fn permission(mut self, level: Permission) -> Self {
        self.config.permission = Some(level);
        self
    }

    /// Sets when runs are stopped.
    pub fn limits(mut self, limits: Limits) -> Self {
        self.config.limits = Some(limits);
        self
    }

    /// Sets denied paths, URL lists and rules for calls.
    pub fn policy(mut self, policy: Policy) -> Self {
        self.config.policy = Some(policy);
        self
    }

    /// Sets routing rules, fallbacks, the response cache and the day's budget.
    pub fn router(mut self, router: RouterConfig) -> Self {
        self.config.router = Some(router);
        self
    }

    /// Adds a routing rule in code, which comes before those of [`router`](Self::router).
    pub fn route(mut self, name: impl Into<String>, rule: impl CodeRule + 'static) -> Self {
        self.code_rules.push((name.into(), Box::new(rule)));
        self
    }

    /// Adds a role that runs can take, or hand tasks to.
    pub fn expert(mut self, expert: Expert) -> Self {
        self.config.experts.push(expert);
        self
    }

    /// Checks the settings and opens the store. Nothing connects or starts before a run needs it.
    pub fn build(self) -> Result<Workbench> {
        match self.assemble {
            Some(assemble) => assemble(self),
            None => assemble::<false>(self),
        }
    }

    pub(super) fn with_builtins(mut self) -> Self {
        self.open_model = Some(providers::open);
        self.assemble = Some(|builder| {
            let home = builder.config.home.clone();
            assemble::<true>(builder).map_err(|error| Config::located(home.as_deref(), error))
        });
        self
    }
}
