//! The paths that no tool may read or change, at any permission level.

use std::io::Read;
use std::path::{Component, Path, PathBuf};

use globset::{Glob, GlobBuilder, GlobSet};

use crate::{Error, Result};

/// Keys and credentials in a home folder.
const IN_HOME: &[&str] = &[
    ".aws",
    ".azure",
    ".bash_history",
    ".cache/huggingface/stored_tokens",
    ".cache/huggingface/token",
    ".cargo/credentials",
    ".cargo/credentials.toml",
    ".claude/.credentials.json",
    ".codex/auth.json",
    ".config/chromium",
    ".config/gcloud",
    ".config/gh",
    ".config/git/credentials",
    ".config/google-chrome",
    ".config/rclone",
    ".docker/config.json",
    ".gem/credentials",
    ".git-credentials",
    ".gnupg",
    ".gradle/gradle.properties",
    ".kube",
    ".local/share/keyrings",
    ".local/share/uv/credentials",
    ".m2/settings-security.xml",
    ".m2/settings.xml",
    ".mozilla",
    ".netrc",
    ".npmrc",
    ".password-store",
    ".pgpass",
    ".pypirc",
    ".ssh",
    ".terraform.d/credentials.tfrc.json",
    ".vault-token",
    ".zsh_history",
    "AppData/Local/Google/Chrome/User Data",
    "AppData/Roaming/Microsoft/Credentials",
    "AppData/Roaming/gcloud",
    "Library/Application Support/Google/Chrome",
    "Library/Cookies",
    "Library/Keychains",
];

/// Settings that commands read, unless there is a password in them.
const SETTINGS_IN_HOME: &[&str] = &[".config/pip/pip.conf", ".pip/pip.conf"];

/// What a home folder holds that other programs run later.
const RUN_LATER: &[&str] = &[
    ".bash_profile",
    ".bashrc",
    ".config/autostart",
    ".config/fish",
    ".config/git",
    ".config/systemd",
    ".gitconfig",
    ".profile",
    ".zprofile",
    ".zshenv",
    ".zshrc",
    "Library/LaunchAgents",
];

/// The paths that tools must leave alone.
///
/// The default denies files by their names, wherever they are: `.env` and its variants (but not
/// `.env.example`), SSH and TLS private keys, and stored passwords. [`for_home`](Self::for_home)
/// adds the credentials in a home folder.
///
/// ```
/// # use workbench_core::DeniedPaths;
/// let denied = DeniedPaths::for_home("/home/li").with_glob("*.kdbx")?;
/// assert!(denied.contains("/home/li/.ssh/config".as_ref()));
/// assert!(!denied.contains("/home/li/app/.env.example".as_ref()));
/// # Ok::<(), workbench_core::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct DeniedPaths {
    pub(crate) paths: Vec<PathBuf>,
    pub(crate) guarded: Vec<PathBuf>,
    globs: Vec<Glob>,
    glob_set: GlobSet,
}

impl DeniedPaths {
    /// The default, and the keys, cloud credentials and browser data in this home folder.
    pub fn for_home(home: impl AsRef<Path>) -> Self {
        let under = |path: &&str| home.as_ref().join(path);
        let settings = SETTINGS_IN_HOME.iter().map(under).filter(|path| holds_password(path));
        let denied = IN_HOME.iter().map(under).chain(settings);
        let denied = denied.fold(Self::default(), Self::with_path);
        RUN_LATER.iter().map(under).fold(denied, Self::with_guarded)
    }

    /// Also denies a file, or a folder with all that is in it. It need not exist yet.
    #[must_use]
    pub fn with_path(mut self, path: impl AsRef<Path>) -> Self {
        self.paths.push(real_path(path.as_ref()));
        self
    }

    /// Also denies what a glob matches, in any letter case: `*.kdbx`, `private/**`. A glob that is
    /// not absolute matches at any depth.
    pub fn with_glob(mut self, glob: &str) -> Result<Self> {
        let invalid = |error| Error::config(format!("denied path {glob:?}: {error}"));
        let anywhere = if Path::new(glob).has_root() { "" } else { "**/" };
        let stem = glob.trim_start_matches("./").trim_end_matches("/**").trim_end_matches('/');
        for below in ["", "/**"] {
            let pattern = format!("{anywhere}{stem}{below}");
            let built =
                GlobBuilder::new(&pattern).case_insensitive(true).literal_separator(true).build();
            self.globs.push(built.map_err(invalid)?);
        }
        self.glob_set = GlobSet::new(&self.globs).map_err(invalid)?;
        Ok(self)
    }

    /// Marks a file or folder whose content runs later, outside the sandbox. It may be read, but a
    /// change to it needs approval even when it lies in the workspace.
    #[must_use]
    pub fn with_guarded(mut self, path: impl AsRef<Path>) -> Self {
        self.guarded.push(real_path(path.as_ref()));
        self
    }

    /// Whether `path` is denied. It must be absolute, with links resolved.
    pub fn contains(&self, path: &Path) -> bool {
        self.lists(path)
            || match secret_name(path) {
                // A folder called `.env` is a Python environment.
                Some(Secret::Always) => !path.is_dir(),
                Some(Secret::IfPrivateKey) => start_of(path).contains("PRIVATE KEY"),
                Some(Secret::IfPassword) => holds_password(path),
                None => false,
            }
    }

    /// Whether `path` is denied or could become so, judged without touching the disk.
    #[cfg(feature = "process")]
    pub(crate) fn may_contain(&self, path: &Path) -> bool {
        self.lists(path) || secret_name(path).is_some()
    }

    fn lists(&self, path: &Path) -> bool {
        self.paths.iter().any(|denied| is_within(path, denied)) || self.glob_set.is_match(path)
    }

    /// Whether `path` would still be denied in another folder.
    #[cfg(feature = "process")]
    pub(crate) fn goes_by_name(path: &Path) -> bool {
        secret_name(path).is_some()
    }

    /// Whether a change to `path` needs approval because it runs later: git's hooks and settings,
    /// and guarded paths other than those that hold the whole workspace.
    pub(crate) fn runs_later(&self, path: &Path, workspace: &Path) -> bool {
        let is_git = |part: Component| part.as_os_str().eq_ignore_ascii_case(".git");
        path.strip_prefix(workspace).unwrap_or(path).components().any(is_git)
            || self.guarded.iter().any(|it| is_within(path, it) && !is_within(workspace, it))
    }
}

enum Secret {
    Always,
    /// Certificates and Keynote presentations have the same names.
    IfPrivateKey,
    /// Settings, which are often shared and then have none.
    IfPassword,
}

fn secret_name(path: &Path) -> Option<Secret> {
    let name = path.file_name()?.to_string_lossy().to_ascii_lowercase();
    let words = || name.split('.');
    if name.starts_with(".env.") || name.ends_with(".env") {
        let is_model = |word| matches!(word, "example" | "sample" | "template" | "dist");
        return (!words().any(is_model)).then_some(Secret::Always);
    }
    let ssh_keys = ["id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"];
    match (name.as_str(), words().next_back()?) {
        _ if ssh_keys.contains(&name.as_str()) => Some(Secret::Always),
        (".netrc" | ".pgpass" | ".pypirc" | ".git-credentials", _) | (_, "p12" | "pfx" | "ppk") => {
            Some(Secret::Always)
        }
        (_, "pem" | "key" | "p8") => Some(Secret::IfPrivateKey),
        (".envrc" | ".npmrc" | ".yarnrc.yml" | "pip.conf", _) => Some(Secret::IfPassword),
        _ if ssh_keys.iter().any(|kind| name.starts_with(kind)) => Some(Secret::IfPrivateKey),
        _ => None,
    }
}

/// Whether a setting has a key written out, not merely the name of a variable or a command.
fn holds_password(path: &Path) -> bool {
    start_of(path).to_ascii_lowercase().lines().any(|line| {
        let Some((name, value)) = line.split_once('=').or(line.split_once(": ")) else {
            return false;
        };
        let name = name.trim_end();
        let is_key =
            ["token", "secret", "password", "_auth", "_key"].iter().any(|it| name.ends_with(it));
        let authority = value.split_once("://").and_then(|(_, rest)| rest.split('/').next());
        !value.contains('$')
            && (is_key && value.trim().len() >= 8 || authority.is_some_and(|it| it.contains('@')))
    })
}

fn start_of(path: &Path) -> String {
    let mut start = Vec::new();
    // Opening a FIFO would wait for a writer.
    if path.is_file() {
        let _ = std::fs::File::open(path).and_then(|it| it.take(16 << 10).read_to_end(&mut start));
    }
    String::from_utf8_lossy(&start).into_owned()
}

/// Like `Path::starts_with`, but blind to letter case, as many file systems are.
fn is_within(path: &Path, folder: &Path) -> bool {
    let folder = folder.as_os_str().as_encoded_bytes();
    let is_separator = |byte: &u8| std::path::is_separator(char::from(*byte));
    path.as_os_str().as_encoded_bytes().split_at_checked(folder.len()).is_some_and(
        |(start, rest)| {
            (rest.first().is_none_or(is_separator) || folder.last().is_some_and(is_separator))
                && start.eq_ignore_ascii_case(folder)
        },
    )
}

/// A path as it is written in settings, where `~/` is the user's folder.
pub(crate) fn in_user_folder(written: &str) -> PathBuf {
    let below = written.strip_prefix("~/").zip(std::env::home_dir());
    below.map_or(written.into(), |(rest, user)| user.join(rest))
}

/// `path`, absolute, with the part of it that exists as the file system spells it.
pub(crate) fn real_path(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let real = path.ancestors().find_map(|existing| {
        let mut real = dunce::canonicalize(existing).ok()?;
        real.extend(path.strip_prefix(existing).ok()?);
        Some(real)
    });
    real.unwrap_or(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_denied_and_their_lookalikes_are_not() {
        let folder = tempfile::tempdir().unwrap();
        let home = real_path(folder.path());
        std::fs::create_dir_all(home.join("venv/.env")).unwrap();
        std::fs::write(home.join("tls.pem"), "-----BEGIN EC PRIVATE KEY-----").unwrap();
        std::fs::write(home.join("ca.pem"), "-----BEGIN CERTIFICATE-----").unwrap();
        let denied = DeniedPaths::for_home(&home).with_glob("payroll/").unwrap();
        for path in
            ".ssh .aws/x a/.env a/.ENV.local prod.env tls.pem id_rsa a/Payroll/b/c".split(' ')
        {
            assert!(denied.contains(&home.join(path)), "{path}");
        }
        for path in ".sshd .env.example venv/.env ca.pem talk.key id_rsa.pub payrolls".split(' ') {
            assert!(!denied.contains(&home.join(path)), "{path}");
        }
        for (name, text, is_denied) in [
            ("id_ed25519_work", "-----BEGIN OPENSSH PRIVATE KEY-----", true),
            (".npmrc", "//registry.example/:_authToken=npm_0123456789", true),
            (".npmrc", "//registry.example/:_authToken=${NPM_TOKEN}\nsave-exact=true", false),
            (".envrc", "use flake\nexport STRIPE_KEY=sk_0123456789", true),
            (".envrc", "use flake\nexport URL=https://example.com/@scope", false),
            ("pip.conf", "index-url = https://li:hush@pypi.example/simple", true),
        ] {
            let file = home.join("venv").join(name);
            std::fs::write(&file, text).unwrap();
            assert_eq!(denied.contains(&file), is_denied, "{text}");
        }
        assert!(denied.with_glob("[").unwrap_err().message.contains("denied path \"[\""));
    }
}
