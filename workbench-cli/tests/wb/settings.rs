//! The configuration centre, and the commands that look after a home folder.

use std::fs;

use serde_json::json;
use workbench_tests::{Answer, ModelServer};

use crate::desk::{Desk, KEY, Ran, eventually};

#[test]
fn a_mistake_in_the_config_names_its_line_and_the_likely_fix() {
    let desk = Desk::new([]);
    for (more, wanted) in [
        ("permision: ask", "config.yaml:3: unknown field `permision`; did you mean `permission`?"),
        (
            "  - name: b\n    base-url: x",
            "config.yaml:4: unknown field `base-url`; did you mean `base_url`?",
        ),
        ("permission：ask", "config.yaml:3: the colon is a full-width one"),
        ("skill_dirs: a", "config.yaml:3: a value of `skill_dirs` must be a list"),
        ("permission: Ask", "did you mean `ask`?"),
        (
            "router:\n  rules:\n    - name: deep\n      model: gpt",
            "config.yaml:6: rule \"deep\" names model \"gpt\", which is not defined (defined: m)",
        ),
        (
            "\ncache_dir: ${WORKBENCH_UNSET}/x",
            "config.yaml:4: the environment variable WORKBENCH_UNSET is not set",
        ),
    ] {
        desk.configure(more);
        let ran = desk.wb(&["list"]);
        assert!(ran.code == Some(1) && ran.err.contains(wanted), "{}", ran.err);
    }
    desk.configure("");
    assert_eq!(
        Ran::from(desk.command(&["list"]).env_remove("TEST_KEY").output().unwrap()).code,
        Some(0)
    );
    let unset = Ran::from(desk.command(&["run", "go"]).env_remove("TEST_KEY").output().unwrap());
    assert!(
        unset.err.contains("config.yaml:2: the environment variable TEST_KEY is not set"),
        "{}",
        unset.err
    );
}

#[test]
fn each_value_is_shown_with_its_layer_from_a_file_that_notepad_saved() {
    let desk = Desk::new([]);
    let text = format!(
        "\u{feff}models:\r\n  - name: openai:a\r\n  - name: openai:b\r\n    api_key: {KEY}\r\npermission: ask\r\ninstructions: \"D:\\new\\报表\"\r\n"
    );
    fs::write(
        desk.home("config.yaml"),
        text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    )
    .unwrap();
    let cache = desk.home("elsewhere");
    let mut show = desk.command(&["config", "show", "--json", "--model", "openai:b"]);
    let shown = Ran::from(show.env("MAGICBENCH_CACHE_DIR", &cache).output().unwrap()).json();
    for (key, value, source) in [
        ("models.1.api_key", "***", "config.yaml:4"),
        ("instructions", "D:\\new\\报表", "config.yaml:6"),
        ("cache_dir", cache.to_str().unwrap(), "MAGICBENCH_CACHE_DIR"),
        ("default_model", "openai:b", "flag"),
        ("limits.steps", "200", "default"),
    ] {
        assert!(
            shown
                .as_array()
                .unwrap()
                .contains(&json!({"key": key, "value": value, "source": source})),
            "{key}: {shown}"
        );
    }
}

#[test]
fn init_finds_a_server_and_doctor_tries_its_models() {
    let desk = Desk::new([]);
    let listing = Answer::status(200, json!({"data": [{"id": "qwen3:8b"}, {"id": "nomic-embed"}]}));
    let server = ModelServer::start([listing, Answer::text("ok"), Answer::status(404, "gone")]);
    assert!(desk.wb(&["init", "--server", &server.url]).err.contains("exists already"));
    fs::remove_file(desk.home("config.yaml")).unwrap();
    assert_eq!(desk.wb(&["init", "--server", &server.url]).code, Some(0));
    let (well, ill) = (desk.wb(&["doctor"]), desk.wb(&["doctor"]));
    assert!(well.code == Some(0) && well.out.contains("qwen3:8b answers"), "{}", well.out);
    assert!(ill.code == Some(1) && ill.out.contains("check the model's name"), "{}", ill.out);
}

#[test]
fn content_is_shown_with_debug_and_never_logged_and_old_logs_go() {
    let desk = Desk::new([Answer::text("ok")]);
    let logs = desk.home("data/logs");
    fs::create_dir_all(&logs).unwrap();
    fs::File::create(logs.join("wb-old.log")).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    let ran = desk.wb(&["run", "--debug", "机密"]);
    assert!(
        ran.err.contains("机密") && ran.err.contains("routed") && !ran.err.contains(KEY),
        "{}",
        ran.err
    );
    let logs: Vec<_> = fs::read_dir(logs)
        .unwrap()
        .map(|file| fs::read_to_string(file.unwrap().path()).unwrap())
        .collect();
    assert!(
        logs.len() == 1
            && logs[0].contains("gen_ai.usage.input_tokens=100")
            && !logs[0].contains("机密"),
        "{logs:?}"
    );
}

#[test]
#[cfg(unix)]
fn a_skill_whose_python_lies_in_the_cache_runs_after_a_move() {
    let desk = Desk::new([]);
    desk.wb(&["list"]);
    let python = desk.home("cache-link/python");
    let mut venv = std::process::Command::new("python3");
    assert!(venv.args(["-m", "venv", "--without-pip"]).arg(&python).status().unwrap().success());
    fs::write(python.join("word"), "reached").unwrap();
    fs::create_dir_all(desk.home("skills/reader")).unwrap();
    fs::write(desk.home("skills/reader/skill.yaml"), "name: reader\ndescription: Reads").unwrap();
    let script = "import sys\nprint(open(sys.prefix + '/word').read())";
    fs::write(desk.home("skills/reader/main.py"), script).unwrap();

    let path = format!("{}:{}", python.join("bin").display(), std::env::var("PATH").unwrap());
    for config in ["", "cache_dir: ./moved"] {
        desk.configure(config);
        let mut run = desk.command(&["skill", "run", "reader"]);
        let ran = Ran::from(run.env("PATH", &path).output().unwrap());
        assert_eq!(ran.out.trim(), "reached", "{config}: {}", ran.err);
    }
}

#[test]
#[cfg(unix)]
fn a_cache_move_takes_only_what_is_ours_and_survives_kill_9() {
    let desk = Desk::new([]);
    desk.wb(&["list"]);
    fs::write(desk.home("cache/theirs"), "").unwrap();
    let name = |number: usize| desk.home(&format!("cache-link/file-{number}"));
    (0..300).for_each(|number| fs::write(name(number), number.to_string().repeat(999)).unwrap());
    std::os::unix::fs::symlink("file-7", desk.home("cache-link/link")).unwrap();
    let assert_whole = || {
        (0..300).for_each(|number| {
            assert_eq!(fs::read_to_string(name(number)).unwrap(), number.to_string().repeat(999))
        })
    };

    // A folder that is not empty cannot be renamed onto, so the files are copied, as to another disk.
    let target = desk.file("new/workbench-cache");
    fs::create_dir_all(target.join("occupied")).unwrap();
    desk.configure(&format!("cache_dir: {}", desk.file("new").display()));
    let mut moving = desk.command(&["list"]).spawn().unwrap();
    eventually("the copying begins", || fs::read_dir(&target).unwrap().count() > 3);
    moving.kill().unwrap();
    moving.wait().unwrap();
    assert_whole();
    assert_eq!(desk.wb(&["list"]).code, Some(0));
    assert_whole();
    assert!(
        target.join("link").is_file()
            && !desk.home("cache/workbench-cache").exists()
            && desk.home("cache/theirs").exists()
    );

    desk.configure("");
    desk.wb(&["list"]);
    assert!(desk.home("cache/workbench-cache/file-0").exists() && !target.exists());
    assert_whole();
}

#[test]
fn memory_schedules_routes_and_evals_work_from_the_terminal() {
    let write = |content| Answer::call("write_file", json!({"path": "n.txt", "content": content}));
    let desk = Desk::new([
        Answer::text("Reported."),
        write("4"),
        Answer::text("ok"),
        write("5"),
        Answer::text("ok"),
    ]);
    desk.configure("router: {rules: [{name: sums, when: {keywords: [SUM]}, model: m}]}");
    assert_eq!(desk.wb(&["route", "a sum"]).out, "m (rule: sums)\n");
    desk.wb(&["memory", "add", "周报发给销售部"]);
    desk.wb(&["schedule", "add", "weekly", "0 9 * * MON", "写周报"]);
    assert!(
        desk.wb(&["schedule", "run", "weekly"]).out.contains("Reported.")
            && desk.model.requests()[0].body.contains("销售部")
    );
    let id = desk.wb(&["memory", "search", "周报", "--json"]).json()[0]["id"].clone();
    assert!(desk.wb(&["memory", "forget", id.as_str().unwrap()]).err.contains("schedule/weekly/"));

    fs::write(
        desk.file("t.yaml"),
        "- {name: add, prompt: 2+2, checks: [{file: n.txt, equals: '4'}]}",
    )
    .unwrap();
    let score = &desk.wb(&["eval", ".", "-k", "2", "--json"]).json()[0];
    assert_eq!([&score["passed"], &score["tries"], &score["usage"]["input_tokens"]], [1, 2, 400]);
}

#[test]
fn an_expert_keeps_its_limits_with_any_line_ends_and_a_broken_one_is_named() {
    let desk = Desk::new([]);
    fs::create_dir(desk.home("agents")).unwrap();
    fs::write(desk.home("agents/a.md"), "---\rdisallowedTools: Bash, Edit\r---\rYou audit.")
        .unwrap();
    fs::write(desk.home("agents/b.md"), "\0").unwrap();
    let ran = desk.wb(&["experts", "--json"]);
    assert_eq!(ran.json()[0]["denied_tools"], json!(["shell", "edit_file", "edit_document"]));
    assert!(ran.err.contains("b.md: not a readable text file"), "{}", ran.err);
}
