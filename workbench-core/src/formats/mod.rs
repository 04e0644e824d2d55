//! What skills' and experts' files have in common, as they are written for any agent.

pub(crate) mod front_matter;

/// The workbench's tools that an entry stands for. Other agents have no tools for
/// documents, so their `Write` and `Edit` cover those.
pub(crate) fn tools_for(entry: &str) -> impl Iterator<Item = String> {
    let for_documents = match entry.split('(').next().unwrap_or(entry).to_lowercase().as_str() {
        "write" => Some("write_document"),
        "edit" | "multiedit" => Some("edit_document"),
        _ => None,
    };
    [tool_name(entry)].into_iter().chain(for_documents).map(str::to_owned)
}

/// The workbench's name for a tool that a file names as another agent does, as in `Bash(git:*)`.
pub(crate) fn tool_name(entry: &str) -> &str {
    let name = entry.split('(').next().unwrap_or(entry);
    match name.to_lowercase().as_str() {
        "bash" | "powershell" | "exec" => "shell",
        "read" => "read_file",
        "write" => "write_file",
        "edit" | "multiedit" => "edit_file",
        "glob" | "ls" => "list_files",
        "grep" => "search_files",
        "webfetch" => "web_fetch",
        "websearch" => "web_search",
        "askuserquestion" => "ask_user",
        _ => name.strip_prefix("mcp__").unwrap_or(name),
    }
}
