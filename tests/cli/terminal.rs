//! The REPL through a real pseudo-terminal.

use rexpect::session::{Options, PtySession, spawn_with_options};

use super::{PAIR, Project};

/// To refute it, a solver would have to invert a hash in four rounds.
pub const HARD: &str = "\
kernel hard(a: i64, b: i64) {
  let c = (a ^ (a >>u 31)) * (b | 1)
  let d = (c ^ (c >>u 29)) * (c | 1) + a
  let e = (d ^ (d >>u 27)) * (d | 1) + b
  let f = (e ^ (e >>u 33)) * (e | 1) + c
  assert (f ^ (f >>u 30)) != 6364136223846793005 || (e ^ d) != 1442695040888963407
}
";

/// Only a hang takes this long.
const PATIENCE_MS: u64 = 40_000;

struct Terminal(PtySession);

impl Terminal {
    fn start(project: &Project, arguments: &str, has_colour: bool) -> Self {
        let mut command = project.command(arguments);
        command.env("TERM", "xterm").env("NO_COLOR", if has_colour { "" } else { "1" });
        Self(spawn_with_options(command, Options::new().timeout_ms(Some(PATIENCE_MS))).unwrap())
    }

    #[track_caller]
    fn sees(&mut self, text: &str) -> &mut Self {
        self.0.exp_string(text).unwrap();
        self
    }

    /// Keys that came before the editor took over the terminal would not reach it as keys.
    fn prompt(&mut self) -> &mut Self {
        self.sees("\x1b[?2004h").sees("> ")
    }

    fn types(&mut self, keys: &str) -> &mut Self {
        self.0.send(keys).unwrap();
        self.0.flush().unwrap();
        self
    }

    fn leaves(&mut self) {
        self.prompt().types("\x04").0.exp_eof().unwrap();
    }
}

#[test]
fn tab_completes_keywords_fields_names_and_paths() {
    let project = Project::new();
    let mut terminal = Terminal::start(&project, "", false);
    terminal.prompt().types("ope\t \"pai\t\"\r").sees("2 kernels: fill, smear");
    terminal.prompt().types("kernel sm\t\r");
    terminal.prompt().types("launch bl\t = 4, gr\t = 1; arg st\t = 2\r");
    terminal.prompt().types("max a.off\t for a: sto\t in ou\t whe\t in_b\t(a)\r").sees("the greatest a.offset is 24");
    terminal.prompt().types("can tw\t thr\t sto\t to th\t sa\t ad\t?\r").sees("none");
    terminal.leaves();
}

#[test]
fn history_outlives_the_session() {
    let project = Project::new();
    let mut first = Terminal::start(&project, "repl shift.rad", false);
    first.prompt().types("parameters\r").sees("n (arg1): i32").leaves();
    let mut second = Terminal::start(&project, "repl pair.rad --kernel smear", false);
    second.prompt().types("\x1b[A\r").sees("step (arg1): i32").leaves();
}

#[test]
fn ctrl_c_stops_the_query_and_keeps_the_session() {
    let project = Project::new();
    project.write("hard.rad", HARD);
    let mut terminal = Terminal::start(&project, "repl hard.rad --timeout 0", false);
    terminal.prompt().types("half a line\x03");
    terminal.prompt().types("launch block = 7\r");
    // The progress bar shows that the queries are running.
    terminal.prompt().types("check assert; check assert\r").sees("0/2").types("\x03").sees("interrupted");
    terminal.prompt().types("check race\r").sees("proved").sees("assuming block = 7").leaves();
}

#[test]
fn input_goes_on_after_an_operator_and_is_highlighted() {
    let project = Project::new();
    let mut terminal = Terminal::start(&project, "repl shift.rad", true);
    terminal.prompt().types("assume n > 1 &&\r").sees("\x1b[35massume").types("n < 4\r");
    terminal.prompt().types("assumptions\r").sees("  n > 1\r\n  n < 4").leaves();
}

#[test]
fn reload_reads_the_file_again_and_keeps_the_settings() {
    let project = Project::new();
    let mut terminal = Terminal::start(&project, "repl pair.rad --kernel smear", false);
    terminal.prompt().types("launch grid = 1; arg step = 0\r");
    terminal.prompt().types("check race\r").sees("refuted");
    project.write("pair.rad", PAIR.replace("tid.x * step", "tid.x + step"));
    terminal.prompt().types("reload\r").sees("reloaded 1 kernel");
    terminal.prompt().types("check race\r").sees("proved").sees("step = 0").leaves();
}
