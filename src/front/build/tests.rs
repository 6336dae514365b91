//! Commands as builds write them, and what is read of each.

use std::fs;

use super::*;

fn compilations(files: &[(&str, &str)], commands: &[(&str, &str)]) -> Vec<Compilation> {
    let root = tempfile::tempdir().unwrap();
    for (name, text) in files {
        fs::create_dir_all(root.path().join(name).parent().unwrap()).unwrap();
        fs::write(root.path().join(name), text).unwrap();
    }
    let entry =
        |(file, command): &(&str, &str)| serde_json::json!({"directory": ".", "file": file, "command": command});
    let database = root.path().join("compile_commands.json");
    fs::write(&database, commands.iter().map(entry).collect::<serde_json::Value>().to_string()).unwrap();
    let mut all = read_database(&database, &Compile::default()).unwrap();
    let prefix = format!("{}/./", root.path().display());
    for build in all.iter_mut().flat_map(|it| &mut it.build) {
        build.arguments.iter_mut().for_each(|argument| *argument = argument.replace(&prefix, ""));
    }
    all
}

fn build(command: &str) -> Build {
    let files = [("a.rsp", "-DFILE -I 'x y'"), ("inc/h.h", "")];
    compilations(&files, &[("k.cu", command)]).remove(0).build.unwrap()
}

fn arguments(command: &str) -> String {
    let build = build(command);
    assert_eq!(build.warnings, [""; 0], "{command}");
    build.arguments.join("|")
}

#[test]
fn nvcc_has_many_spellings() {
    assert_eq!(
        arguments("nvcc -DA=1,B -D C -D=D --define-macro=E --undefine-macro A -UB"),
        "-DA=1|-DB|-DC|-DD|-DE|-UA|-UB"
    );
    assert_eq!(arguments(r#"nvcc '-DC=a\,b' '-DS="x,y"'"#), r#"-DC=a,b|-DS="x,y""#);
    assert_eq!(arguments("nvcc -Ia,b --include-path c -isystem=d -std c++20"), "-Ia|-Ib|-Ic|-isystemd|-std=c++20");
    assert_eq!(arguments("nvcc -optf a.rsp --options-file=a.rsp"), "-DFILE|-Ix y|-DFILE|-Ix y");
    assert_eq!(arguments("ccache nvcc -include h.h -Iinc -lineinfo -O3 -lm -t0 -o k.o"), "-include|inc/h.h|-Iinc");
    assert_eq!(arguments("nvcc -rdc=true --extended-lambda"), "-D__CUDACC_RDC__|-D__CUDACC_EXTENDED_LAMBDA__");
}

#[test]
fn nvcc_puts_the_host_compilers_options_first() {
    assert_eq!(
        arguments("nvcc -UA -Xcompiler=-fPIC,-DA -Xcompiler '-Wall -DB' -funsigned-char"),
        "-DA|-DB|-funsigned-char|-UA"
    );
}

#[test]
fn clang_has_many_spellings() {
    assert_eq!(
        arguments("clang++ -DA=1,2 -U A --define-macro=B -Wp,-DC,-UD @a.rsp"),
        "-DA=1,2|-UA|-DB|-DC|-UD|-DFILE|-Ix y"
    );
    assert_eq!(
        arguments("clang++ -Xarch_host -DH -Xarch_device -DD -Xclang -include -Xclang inc/h.h"),
        "-DD|-include|inc/h.h"
    );
    assert_eq!(arguments("clang++ -iquote q -isystem s -stdlib=libc++ -MF -DX -fwrapv"), "-iquoteq|-isystems|-fwrapv");
}

#[test]
fn every_architecture_is_read() {
    let of = |command| build(command).architectures.join(" ");
    assert_eq!(of("nvcc -arch=compute_80 -code=sm_86,sm_89"), "sm_80");
    assert_eq!(
        of("nvcc '--generate-code=arch=compute_90a,code=[sm_90a,compute_90a]' -gencode code=sm_75,arch=compute_70"),
        "sm_90a sm_70"
    );
    assert!(of("nvcc -arch=all-major").contains("sm_80 sm_90"));
    assert_eq!(of("clang++ --offload-arch=sm_70,sm_80 --cuda-gpu-arch=sm_90 --no-offload-arch=sm_80"), "sm_70 sm_90");
    assert_eq!(of("hipcc --offload-arch=gfx90a:xnack+"), "gfx90a:xnack+");
    assert!(build("nvcc -arch=native").warnings[0].contains("GPU of its machine"));
}

#[test]
fn an_unknown_option_is_named_and_not_passed_on() {
    let build = build("clang++ -fplugin=p.so -O2 -Wall -Xclang -load");
    assert!(build.warnings[0].ends_with(": -fplugin=p.so -load"), "{:?}", build.warnings);
    assert!(build.arguments.is_empty());
}

#[test]
fn the_command_decides_the_language() {
    let language = |file, command| compilations(&[], &[(file, command)]).pop().map(|it| it.build.unwrap().language);
    assert_eq!(language("k.cpp", "nvcc -x cu"), Some(Some(Language::Cuda)));
    assert_eq!(language("k.cpp", "hipcc"), Some(Some(Language::Hip)));
    assert_eq!(language("k.cu", "clang++ -x hip"), Some(Some(Language::Hip)));
    for (file, command) in [("k.cpp", "nvcc"), ("k.cu", "g++ -x c++"), ("k.cpp", "g++ @absent"), ("k.c", "cc 'open")] {
        assert_eq!(language(file, command), None, "{command}");
    }
    assert!(compilations(&[], &[("k.cu", "nvcc -optf absent")])[0].build.is_err());
    assert!(compilations(&[("loop", "@loop")], &[("k.cu", "clang @loop")])[0].build.is_err());
}

#[test]
fn entries_differ_by_all_but_their_outputs() {
    let all =
        compilations(&[], &["nvcc -o a.o", "nvcc -o b.o", "nvcc -O3", "nvcc -DX"].map(|command| ("k.cu", command)));
    let distinctions = all.iter().flat_map(|it| it.distinction.as_deref()).collect_vec();
    assert_eq!(distinctions, ["built without -O3 -DX", "built with -O3", "built with -DX"]);
}

#[test]
fn only_a_language_of_the_host_leaves_an_entry_out() {
    let count = |command| compilations(&[], &[("k.cu", command)]).len();
    assert_eq!(["nvcc_wrapper -x cu", "wrapper -x strange", "clang++ -x c++"].map(count), [1, 1, 0]);
}

#[test]
fn the_value_of_an_option_is_never_taken_for_an_option() {
    assert_eq!(arguments("nvcc -DMODE=lto -dlto"), "-DMODE=lto");
    assert_eq!(arguments("clang++ -include -include"), "-include|-include");
}
