//! Whole projects, through a real clang: databases, the cache, and files that cannot be read.

mod common;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

/// It races if `BUG` is defined.
const KERNEL: &str = "\
#include <config.h>
__global__ void k(int *out) {
#if defined(BUG) || __CUDA_ARCH__ >= 900 || __has_include(\"extra.h\")
  out[0] = threadIdx.x;
#else
  out[threadIdx.x] = 1;
#endif
}
";

struct Project(TempDir);

impl Project {
    fn new() -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        project.write("k.cu", KERNEL);
        project.write("late/config.h", "");
        project
    }

    fn write(&self, name: &str, text: &str) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// The exit status, the JSON report, and what went to standard error.
    fn check(&self, arguments: &str) -> (i32, Value, String) {
        let mut command = Command::new(common::RADDLE);
        command.args(["check", "--block=4", "--grid=1", "--only=race", "--no-safe-if", "--format=json"]);
        command.args(arguments.split(' ')).current_dir(&self.0).env("RADDLE_CACHE_DIR", self.0.path().join(".cache"));
        let output = command.output().unwrap();
        let report = serde_json::from_slice(&output.stdout).unwrap_or_default();
        (output.status.code().unwrap(), report, String::from_utf8(output.stderr).unwrap())
    }

    fn cached(&self) -> Vec<std::path::PathBuf> {
        common::files_under(&self.0.path().join(".cache"))
    }
}

fn architectures_with_one_model_are_one_kernel() {
    let project = Project::new();
    let command =
        "nvcc -Ilate -arch=sm_75 -gencode arch=compute_86,code=sm_86 -gencode arch=compute_90,code=sm_90 --odd";
    project
        .write("compile_commands.json", &json!([{"directory": ".", "file": "k.cu", "command": command}]).to_string());
    let (status, report, _) = project.check("compile_commands.json");
    let [old, new] = &report["kernels"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!(
        (status, &old["checks"][0]["verdict"], &new["checks"][0]["verdict"]),
        (1, &json!("proved"), &json!("refuted"))
    );
    assert!(old["assumptions"].to_string().contains("compiled for sm_75, sm_86"));
    assert!(new["warnings"][0].as_str().unwrap().ends_with("--odd"));
}

fn the_cache_follows_all_that_a_file_depends_on() {
    let project = Project::new();
    let status = || project.check("k.cu -Iearly -Ilate").0;
    assert_eq!(status(), 0);
    for (name, text) in [("late/config.h", "#define BUG"), ("early/config.h", "#define BUG"), ("extra.h", "")] {
        project.write(name, text);
        assert_eq!(status(), 1, "{name}");
        fs::remove_file(project.0.path().join(name)).unwrap();
        project.write("late/config.h", "");
        assert_eq!(status(), 0, "{name}");
    }
    for (options, status) in [("-Ilate", 0), ("-Ilate -DBUG", 1)] {
        project.write("options.rsp", options);
        assert_eq!(project.check("k.cu -- @options.rsp").0, status, "{options}");
    }
}

fn the_cache_spares_the_compiler_unless_it_is_damaged_or_off() {
    let project = Project::new();
    let real = common::newest("clang").unwrap();
    project.write("counting-clang", &format!("#!/bin/sh\necho >>runs\nexec {} \"$@\"\n", real.display()));
    let runs_after = |more: &str| {
        assert_eq!(project.check(&format!("k.cu -Ilate --compiler ./counting-clang{more}")).0, 0);
        fs::read(project.0.path().join("runs")).unwrap().len()
    };
    assert_eq!([runs_after(""), runs_after(""), runs_after(" --no-cache")], [1, 1, 2]);
    let entry = project.cached().remove(0);
    let mut bytes = fs::read(&entry).unwrap();
    let store = bytes.windows(11).rposition(|window| window == b"store i32 1").unwrap();
    bytes[store + 10] = b'2';
    fs::write(entry, bytes).unwrap();
    assert_eq!([runs_after(""), runs_after("")], [3, 3]);
}

fn a_broken_file_or_kernel_need_not_stop_the_others() {
    let project = Project::new();
    project.write("old/broken.cu", "__global__ void oops( {");
    project.write("small.cu", "__global__ void __launch_bounds__(2) small(int *out) {}");
    let (status, report, errors) = project.check(". -Ilate");
    assert!(status == 2 && report.is_null() && errors.contains("--keep-going"), "{errors}");
    let (status, report, _) = project.check(". -Ilate --keep-going");
    assert_eq!((status, &report["kernels"][0]["name"]), (2, &json!("k")));
    assert_eq!(
        (&report["errors"][0]["file"], &report["errors"][1]["kernel"]),
        (&json!("./old/broken.cu"), &json!("small"))
    );
    assert_eq!(project.check(". -Ilate --keep-going -DBUG").0, 1);
    assert_eq!(project.check(". -Ilate --exclude old --exclude s*.cu").0, 0);
}

fn a_toolkits_kernels_are_left_out_unless_asked_for() {
    let project = Project::new();
    project.write("late/config.h", "namespace cub { __global__ void sweep(int *out) { out[0] = threadIdx.x; } }");
    assert_eq!([project.check("k.cu -Ilate").0, project.check("k.cu -Ilate --kernel *").0], [0, 1]);
}

const PTX: &str = ".version 8.0\n.target sm_86\n.address_size 64\n.visible .entry k() {\n  ret;\n}\n";

fn nvcc_takes_what_clang_cannot() {
    let project = Project::new();
    project.write("k.cu", "__global__ void k() { __only_nvcc_has_this(); }");
    project.write("k.ptx", PTX);
    project
        .write("nvcc", "#!/bin/sh\nwhile [ $# -gt 0 ]; do [ \"$1\" = -o ] && cp k.ptx \"$2\"; shift; done; exit 0\n");
    let mut command = Command::new(common::RADDLE);
    command.args(["check", "k.cu", "--no-cache"]).current_dir(&project.0).env("RADDLE_NVCC", "./nvcc");
    let report = String::from_utf8(command.output().unwrap().stdout).unwrap();
    assert!(report.contains("stands for the source, which clang could not compile"), "{report}");
}

fn ptx_is_taken_out_of_binaries() {
    let project = Project::new();
    project.write("k.o", "\x7fELF");
    project.write("dump", &format!("\nFatbin ptx code:\n=====\narch = sm_86\n\n{PTX}\nFatbin elf code:\n=====\n"));
    project.write("cuobjdump", &format!("#!/bin/sh\ncat {}/dump\n", project.0.path().display()));
    let (status, report, errors) = project.check("k.o --compiler ./cuobjdump -DX");
    assert_eq!((status, &report["kernels"][0]["assumptions"][2]), (0, &json!("compiled for sm_86")), "{errors}");
    assert!(report["kernels"][0]["warnings"][0].as_str().unwrap().contains("no preprocessor"));
    project.write("dump", "");
    assert!(project.check("k.o --compiler ./cuobjdump").2.contains("no PTX"));
}

fn a_compiler_that_hangs_is_stopped_with_what_it_started() {
    let project = Project::new();
    project.write("slow-clang", "#!/bin/sh\nsleep 600 &\nwait\n");
    // The output ends only when every process that holds the compiler's pipes is gone.
    let (status, _, errors) = project.check("k.cu --compiler ./slow-clang --timeout 0.1");
    assert!(status == 2 && errors.contains("the time ran out"), "{errors}");
}

fn an_opencl_kernel_is_not_its_own_caller() {
    let project = Project::new();
    let calls = |source: &str| {
        project.write("k.cl", source);
        project.check("k.cl").1.to_string().matches("\"function\":\"").count()
    };
    assert_eq!(calls("kernel void k(global int* out) { out[0] = get_local_id(0); }"), 0);
    assert_ne!(calls("void f(global int* p) { *p = get_local_id(0); }\nkernel void k(global int* out) { f(out); }"), 0);
}

fn main() {
    macro_rules! trials {
        ($($test:ident),* $(,)?) => {
            vec![$(common::trial(stringify!($test).to_owned(), "k.cu", || {
                $test();
                Ok(())
            })),*]
        };
    }
    common::run(trials![
        architectures_with_one_model_are_one_kernel,
        the_cache_follows_all_that_a_file_depends_on,
        the_cache_spares_the_compiler_unless_it_is_damaged_or_off,
        a_broken_file_or_kernel_need_not_stop_the_others,
        a_toolkits_kernels_are_left_out_unless_asked_for,
        nvcc_takes_what_clang_cannot,
        ptx_is_taken_out_of_binaries,
        a_compiler_that_hangs_is_stopped_with_what_it_started,
        an_opencl_kernel_is_not_its_own_caller,
    ])
}
