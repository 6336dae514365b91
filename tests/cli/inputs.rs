//! Files as people have them: in directories, on standard input, in other encodings, with hostile names.

use std::process::Stdio;

use super::{PAIR, Project};

#[test]
fn standard_input_is_a_file() {
    Project::new().feed("check - --kernel smear", PAIR).exits(1).says("smear (<stdin>)").says("<stdin>:6: thread");
}

#[test]
fn a_directory_is_searched_and_files_without_kernels_are_passed_over() {
    let project = Project::new();
    project.write("src/deep/pair.rad", PAIR).write("src/.hidden/pair.rad", PAIR).write("src/notes.txt", "kernel");
    project
        .write("src/host.ll", "define void @main() {\n  ret void\n}\n")
        .write("src/queries.rad", "open \"deep/pair.rad\"\ncheck\n");
    project.run("check src").exits(1).says("2 kernels: 1 proved, 1 refuted");
    project.run("run src").exits(1).says("2 assertions: 1 proved, 1 refuted");
    project.write("empty/notes.txt", "");
    project.run("check empty").is_refused("no file of kernels");
    project.run("run empty").is_refused("no query file");
    project.run("run pair.rad").is_refused("use `raddle check`");
    project.run("run src/host.ll").is_refused("use `raddle check`");
    project.run("check src/queries.rad").is_refused("use `raddle run`");
}

#[test]
fn a_compilation_database_names_the_kernel_files() {
    let project = Project::new();
    // The content decides the format, so no compiler is needed.
    project.write("src/pair.cu", PAIR).write("src/main.cpp", "int main() {}");
    let entry =
        |file| format!(r#"{{"directory": ".", "file": "../src/{file}", "command": "cc -DN=1 -c ../src/{file}"}}"#);
    project.write("build/compile_commands.json", format!("[{}, {}]", entry("pair.cu"), entry("main.cpp")));
    project.run("check build/compile_commands.json").exits(1).says("2 kernels");
    project
        .write("compile_commands.json", "{}")
        .run("check compile_commands.json")
        .is_refused("no compilation database");
}

#[test]
fn query_files_may_be_saved_in_any_way() {
    let project = Project::new();
    let text = "open \"pair.rad\" kernel fill // größe\n\nassume\u{a0}n >= 0 &&\n\tn < 9\ncheck";
    let expected = project.write("q.rad", text).run("run q.rad").exits(0).out.clone();
    let windows = format!("\u{feff}{}\r\n", text.replace('\n', "\r\n"));
    let wide: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [windows.into_bytes(), wide, text.replace('\n', "\r").into_bytes()] {
        assert_eq!(project.write("q.rad", &bytes).run("run q.rad").out, expected);
        project.feed("repl", bytes).exits(0).says("race        proved");
    }
}

#[test]
fn missing_and_oversized_files_are_refused() {
    let project = Project::new();
    project
        .run("check absent.ll also_absent.ll")
        .is_refused("absent.ll: it cannot be read")
        .complains("also_absent.ll");
    std::fs::File::create(project.path("huge.ll")).unwrap().set_len(200 << 20).unwrap();
    project.run("check huge.ll").is_refused("larger than the limit");
}

#[test]
fn names_stay_text_in_every_report() {
    let project = Project::new();
    project.write(
        "odd <&>.ll",
        "target triple = \"nvptx64-nvidia-cuda\"\n\
         define ptx_kernel void @\"../../\\1B[31m<b>&\\22\"(ptr %\"p\\1B<i>\") {\n\
         store i32 0, ptr %\"p\\1B<i>\" ; \x1b[2J\n  ret void\n}\n",
    );
    for arguments in
        ["check", "check --format json", "check --format sarif", "check --format junit", "accesses", "lower"]
    {
        let run = project.run(&format!("{arguments} 'odd <&>.ll'"));
        assert!(run.status < 2 && !run.out.contains('\x1b'), "{arguments}: {run:?}");
        assert!(!arguments.ends_with("junit") || !run.out.contains("<b>"));
    }
    assert!(!project.run("check 'odd <&>.ll' --kernel other").exits(2).errors.contains('\x1b'));
    project.run("draw 'odd <&>.ll' arg0 --svg p.svg").exits(0);
    assert!(!project.read("p.svg").contains(['\x1b']) && !project.read("p.svg").contains("<i>"));
    project.run("check 'odd <&>.ll' --only divergence --proof a/b/proof").exits(0);
    assert_eq!(std::fs::read_dir(project.path("a")).unwrap().count(), 1);
    assert!(project.read("a/b/proof/index.json").contains("\"001-________31m_b___/model.rad\""));
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let project = Project::new();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = project.command("check pair.rad").stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(1), &b""[..]));
}
