//! Puts a workbench together: the one place where the loop meets the plugins.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use super::{Builder, Parts, Workbench};
use crate::agent::{Agent, Logs, Toolbox, own_tools};
use crate::clock::Clock;
use crate::denied::{in_user_folder, real_path};
use crate::memory::{self, Memories, Recollection};
use crate::policy::{Gate, Grants, Redactor, Reviewer};
use crate::providers::{self, Router, RouterParts};
use crate::skills::{self, Fixed, Skills};
use crate::stores::MemoryStore;
use crate::workspace::{Excluded, InUse, Snapshots};
use crate::{
    Briefer, Config, DeniedPaths, Embedder, Expert, Hook, ModelConfig, Policy, Result, RunOptions,
    Tool, ToolSource, experts,
};

/// The folder in the home folder that holds the store, snapshots and logs. No tool may read it.
pub(crate) const DATA: &str = "data";
const RESULT_TOKENS: u64 = 3000;

/// What the built-in plugins add to the loop.
#[derive(Default)]
struct Plugins {
    tools: Vec<Arc<dyn Tool>>,
    sources: Vec<Arc<dyn ToolSource>>,
    briefers: Vec<Arc<dyn Briefer>>,
}

/// Without `BUILTINS` the settings name no home folder, skill, MCP server or built-in tool, and
/// the code for those is left out.
pub(super) fn assemble<const BUILTINS: bool>(builder: Builder) -> Result<Workbench> {
    let Builder {
        config,
        providers,
        tools,
        mut hooks,
        skills,
        embedder,
        store,
        code_rules,
        open_model,
        ..
    } = builder;
    if BUILTINS {
        config.settle_cache()?;
    }
    let in_use = config.own_folders().filter_map(|folder| InUse::shared(&folder)).collect();
    let data = config.home.as_ref().map(|home| Path::new(home).join(DATA));
    let store = match store {
        Some(store) => store,
        None if BUILTINS => config.open_store()?,
        None => Arc::new(MemoryStore::default()),
    };
    let configured = config.embedder.as_ref().map(providers::connect_embedder).transpose()?;
    let embedder = embedder.or(configured).filter(|embedder| may_embed(&**embedder, &config));
    let cache_dir = config.cache_folder();
    let router = Arc::new(Router::new(RouterParts {
        config: config.router.clone().unwrap_or_default(),
        providers,
        models: config.models.clone(),
        connect: Box::new(move |model| match open_model {
            Some(open) => open(model, &cache_dir),
            None => providers::connect(model),
        }),
        code_rules,
        embedder: embedder.clone(),
        store: store.clone(),
    })?);
    let metered = Arc::new(providers::Metered::new(router.clone(), store.clone()));
    let models: Vec<_> = router.models().into_iter().map(|model| model.name).collect();
    let builtin = BUILTINS && config.builtin_tools == Some(true);
    let agents = config.home.iter().map(|home| Path::new(home).join("agents"));
    let folders = agents.chain(config.expert_dirs.iter().map(PathBuf::from));
    let found = if BUILTINS { experts::find(folders, builtin) } else { experts::Found::default() };
    let found = found.after(&config.experts, &models);
    let settings = config.clone();
    let config =
        Config { skill_dirs: [config.skill_dirs.clone(), found.skill_dirs].concat(), ..config };
    let own = config.home.iter().chain(&config.cache_dir).map(|folder| real_path(folder.as_ref()));
    let own: Vec<_> = own.collect();
    let readable =
        config.skill_dirs.iter().map(|folder| real_path(folder.as_ref())).chain(own.clone());
    let policy = config.policy.clone().unwrap_or_default();
    config
        .default_model
        .iter()
        .chain(&policy.reviewer)
        .try_for_each(|name| router.check_name(name))?;
    let (gate, denied) = (
        Arc::new(Gate::new(&policy, readable.collect())?),
        Arc::new(denied_paths(&config, &policy)?),
    );
    hooks.extend(
        policy
            .reviewer
            .map(|model| Arc::new(Reviewer { router: router.clone(), model }) as Arc<dyn Hook>),
    );
    let redactor = redactor(&config, builtin);

    let mut plugins = Plugins::default();
    if builtin {
        plugins.tools.extend(crate::tools::builtin());
        #[cfg(feature = "web")]
        plugins
            .tools
            .extend(crate::tools::web::tools(&config.web.clone().unwrap_or_default(), &gate)?);
        plugins.briefers.push(Arc::new(Clock));
    }
    let fixed = if BUILTINS {
        Fixed::new(skills, config.builtin_skills == Some(true))?
    } else {
        Fixed::default()
    };
    let skills = Skills::new(skill_settings(&config), fixed, embedder.clone(), router.clone());
    let of_skills =
        if BUILTINS { skills.plugins(router.clone()) } else { Skills::none(router.clone()) };
    plugins.tools.extend(of_skills.tools);
    plugins.briefers.push(of_skills.briefer);
    hooks.extend(of_skills.hook);
    let rules = router.clone();
    let is_private = Box::new(move |text: &str| rules.keeps_local(text));
    let memories = Arc::new(Memories::new(store.clone(), embedder, is_private));
    if BUILTINS && config.memory.unwrap_or(builtin) {
        plugins.tools.extend(memory::tools(memories.clone(), router.clone()));
        let home = config.home.as_ref().map(PathBuf::from);
        plugins.briefers.push(Arc::new(Recollection { memories: memories.clone(), home }));
    }
    #[cfg(feature = "mcp")]
    let mcp = {
        let servers = Arc::new(super::connectors::servers(&config, data.as_deref(), &gate)?);
        if BUILTINS && (config.home.is_some() || !config.mcp_servers.is_empty()) {
            plugins.sources.push(servers.clone());
        }
        servers
    };
    #[cfg(not(feature = "mcp"))]
    if !config.mcp_servers.is_empty() {
        return Err(super::connectors::no_mcp());
    }
    #[cfg(feature = "desktop")]
    if builtin {
        plugins.sources.push(Arc::new(crate::desktop::Desktop::default()));
    }
    let experts: Arc<[Expert]> = found.experts.into();

    let result_tokens = config.result_tokens.or(builtin.then_some(RESULT_TOKENS));
    let this = Arc::new(std::sync::OnceLock::<Weak<Agent>>::new());
    plugins.tools.extend(own_tools(
        this.clone(),
        result_tokens.map(|_| store.clone()),
        &experts,
        builtin,
    ));
    let agent = Arc::new(Agent {
        models: of_skills.models,
        system: system_prompt(&config, builtin).into(),
        tools: Toolbox::new(plugins.tools, tools, plugins.sources)?,
        experts,
        briefers: plugins.briefers,
        gate,
        hooks,
        redactor,
        grants: Grants::new(store.clone(), own.clone()),
        snapshots: Snapshots::new(
            data.map(|data| data.join("snapshots")),
            Excluded { denied: denied.clone(), own },
        ),
        denied,
        logs: Logs::new(store),
        result_tokens,
        defaults: RunOptions {
            permission: Some(config.permission.unwrap_or_default()),
            model: config.default_model,
            workspace: config.workspace,
            limits: config.limits,
            ..RunOptions::default()
        },
    });
    this.get_or_init(|| Arc::downgrade(&agent));
    Ok(Workbench(Arc::new(Parts {
        agent,
        router,
        metered,
        skills,
        memories,
        settings,
        #[cfg(feature = "mcp")]
        mcp,
        served: Default::default(),
        expert_problems: found.problems,
        _in_use: in_use,
    })))
}

fn system_prompt(config: &Config, builtin: bool) -> String {
    let own = builtin.then_some(include_str!("system.md").trim_end());
    own.into_iter().chain(config.instructions.as_deref()).collect::<Vec<_>>().join("\n\n")
}

/// Masks the keys in the settings, and those that the built-in tools could come upon.
fn redactor(config: &Config, builtin: bool) -> Option<Arc<Redactor>> {
    let of_models = config.models.iter().chain(&config.embedder).flat_map(ModelConfig::secrets);
    let of_search = config.web.iter().flat_map(|web| web.search_key.clone());
    let own_tokens = ["${HF_TOKEN}", "${WORKBENCH_TOKEN}"].map(Into::into);
    let usual = builtin.then(|| providers::usual_keys().chain(own_tokens)).into_iter().flatten();
    Redactor::of(of_models.chain(of_search).chain(usual).chain(config.store.clone())).map(Arc::new)
}

fn skill_settings(config: &Config) -> skills::Settings {
    skills::Settings {
        home: config.home.clone(),
        workspace: config.workspace.clone(),
        cache: config.cache_folder(),
        keeps_lists: config.names_a_folder(),
        folders: config.skill_dirs.clone(),
        registries: config.skill_registries.clone(),
        in_workspaces: config.workspace_skills == Some(true),
        updates_at_start: config.update_skills_at_start == Some(true),
    }
}

/// Texts are embedded before any rule has seen them, so with a local-only rule, no remote
/// embedder is safe.
fn may_embed(embedder: &dyn Embedder, config: &Config) -> bool {
    let mut rules = config.router.iter().flat_map(|router| &router.rules);
    let safe = embedder.info().local || !rules.any(|rule| rule.local_only);
    if !safe {
        tracing::warn!("a routing rule is local only, so the remote embedder is not used");
    }
    safe
}

fn denied_paths(config: &Config, policy: &Policy) -> Result<DeniedPaths> {
    let mut denied = std::env::home_dir().map(DeniedPaths::for_home).unwrap_or_default();
    for home in config.home.iter().map(PathBuf::from).chain(Config::default_home().ok()) {
        let private = ["config.yaml", "mcp.json", DATA].map(|name| home.join(name));
        denied = private.into_iter().fold(denied, DeniedPaths::with_path).with_guarded(home);
    }
    denied = config.cache_dir.iter().fold(denied, DeniedPaths::with_guarded);
    policy.denied_paths.iter().try_fold(denied, |denied, entry| {
        let path = in_user_folder(entry);
        match path.is_absolute() && !entry.contains(['*', '?', '[', '{']) {
            true => Ok(denied.with_path(path)),
            false => denied.with_glob(&path.to_string_lossy()),
        }
    })
}
