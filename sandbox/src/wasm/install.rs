//! Putting the toolchain together: Zig's clang and libc++ sources, a WASI libc, and our runtime.

use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::{io, thread};

use super::toolchain::{DESCRIPTION, RUNTIME, WasmToolchain, ZIG, place};
use crate::cache::{self, run};
use crate::error::{Error, Result, Step};

/// The names under which `tools.sh` is found in a build.
const TOOLS: &str = "g++ c++ clang++ gcc cc clang wasm-ld ar gcc-ar llvm-ar ranlib gcc-ranlib \
    llvm-ranlib strip llvm-strip";
/// The headers that `immintrin.h` stands for.
const INTRINSICS: &str = "x86intrin x86gprintrin bmiintrin bmi2intrin popcntintrin lzcntintrin \
    xmmintrin emmintrin smmintrin nmmintrin";
/// libc++'s sources that another of them replaces, or that need what WASI lacks.
const LEFT_OUT: &str = "cxa_noexception cxa_thread_atexit stdlib_new_delete int128_builtins \
    directory_entry directory_iterator operations";
const DEBIAN_PACKAGES: &str = "wasi-libc libclang-rt-19-dev-wasm32";

/// Where the parts come from, if not from the usual places.
#[derive(Clone, Debug, Default)]
pub struct WasmSources {
    /// An unpacked release of Zig, in place of the `ziglang` package that pip downloads.
    pub zig: Option<PathBuf>,
    /// A wasi-sdk, whose libc and builtins are taken in place of Debian's.
    pub wasi_sdk: Option<PathBuf>,
}

impl WasmToolchain {
    /// Installs it unless it is there, and tells `progress` of each stage. Stopping it at any point
    /// leaves nothing that looks installed.
    pub fn install(sources: &WasmSources, progress: &dyn Fn(&str)) -> Result<WasmToolchain> {
        let root = place()?;
        let _alone = cache::lock()?;
        if let Ok(installed) = WasmToolchain::find() {
            return Ok(installed);
        }
        let libc = Libc::find(sources.wasi_sdk.as_deref())?;
        let _ = fs::remove_dir_all(&root);
        let work = root.join("work");
        fs::create_dir_all(&work).step(format_args!("make {work:?}"))?;
        let zig = match &sources.zig {
            Some(folder) => folder.clone(),
            None => {
                progress(&format!("Downloading ziglang {ZIG} with pip (100 MB)"));
                let advice =
                    |error| Error::System(format!("{error}, or name an unpacked Zig with --zig"));
                cache::pip_install(&format!("ziglang=={ZIG}"), &work.join("pip"))
                    .map_err(advice)?;
                work.join("pip/ziglang")
            }
        };
        let version = run(Command::new(zig.join("zig")).arg("version"))?;
        if version.trim() != ZIG {
            let version = version.trim();
            return Err(Error::System(format!("{zig:?} holds Zig {version}, and {ZIG} is needed")));
        }
        gather(&root, &zig, &libc).step(format_args!("fill {root:?}"))?;
        progress("Compiling libc++ and the runtime (about a minute of CPU time)");
        compile_libraries(&root, &zig.join("lib"))?;
        let clang = run(Command::new(root.join("bin/g++")).arg("--version"))?;
        let clang = clang.lines().next().unwrap_or_default();
        let description = format!("{clang} of Zig {ZIG} for wasm32, with libc++ and {}", libc.name);
        fs::remove_dir_all(&work)
            .and_then(|()| fs::write(root.join(DESCRIPTION), description))
            .step(format_args!("finish {root:?}"))?;
        WasmToolchain::find()
    }
}

struct Libc {
    name: &'static str,
    headers: PathBuf,
    libraries: PathBuf,
    builtins: PathBuf,
}

impl Libc {
    fn find(sdk: Option<&Path>) -> Result<Libc> {
        let (name, sysroot, clang) = match sdk {
            Some(sdk) => {
                ("a wasi-sdk's libc", sdk.join("share/wasi-sysroot"), sdk.join("lib/clang"))
            }
            None => ("Debian's wasi-libc", "/usr".into(), "/usr/lib/llvm-19/lib/clang".into()),
        };
        let of_target = |part: &str| {
            let targets = ["wasm32-wasip1", "wasm32-wasi"].into_iter();
            targets.map(|target| sysroot.join(part).join(target)).find(|path| path.is_dir())
        };
        let names =
            ["wasi/libclang_rt.builtins-wasm32.a", "wasm32-unknown-wasip1/libclang_rt.builtins.a"];
        let versions = listing(&clang).unwrap_or_default();
        let mut builtins =
            versions.iter().flat_map(|folder| names.map(|name| folder.join("lib").join(name)));
        let mut found = || {
            let (headers, libraries) = (of_target("include")?, of_target("lib")?);
            Some(Libc { name, headers, libraries, builtins: builtins.find(|path| path.exists())? })
        };
        found().ok_or_else(|| {
            Error::System(match sdk {
                Some(sdk) => {
                    format!("{sdk:?} is no wasi-sdk: it lacks share/wasi-sysroot or lib/clang")
                }
                None => format!(
                    "there is no libc for WASI: run `sudo apt-get install {DEBIAN_PACKAGES}`, \
                     or name a wasi-sdk with --wasi-sdk"
                ),
            })
        })
    }
}

/// Copies all that needs no compiling.
fn gather(root: &Path, zig: &Path, libc: &Libc) -> io::Result<()> {
    for (from, to) in [
        (zig.join("lib/libcxx/include"), "include/c++"),
        (zig.join("lib/libcxxabi/include"), "include/c++"),
        (zig.join("lib/include"), "include/clang"),
        (libc.headers.clone(), "include/libc"),
        (libc.libraries.clone(), "lib"),
        (libc.builtins.clone(), "lib/libbuiltins.a"),
        (zig.join("zig"), "zig"),
    ] {
        copy(&from, &root.join(to))?;
    }
    for (path, text) in RUNTIME {
        let path = match path.strip_prefix("include/") {
            Some(header) => root.join("include/shims").join(header),
            None => root.join("runtime").join(path),
        };
        fs::create_dir_all(path.parent().expect("the path was joined"))?;
        fs::write(path, text)?;
    }
    for header in INTRINSICS.split_whitespace() {
        symlink("immintrin.h", root.join(format!("include/shims/{header}.h")))?;
    }
    fs::create_dir(root.join("bin"))?;
    fs::rename(root.join("runtime/tools.sh"), root.join("bin/tools.sh"))?;
    fs::set_permissions(root.join("bin/tools.sh"), Permissions::from_mode(0o755))?;
    TOOLS.split_whitespace().try_for_each(|name| symlink("tools.sh", root.join("bin").join(name)))
}

fn compile_libraries(root: &Path, zig: &Path) -> Result<()> {
    let sources = |folder: &Path| -> Result<Vec<PathBuf>> {
        let mut files = listing(folder).step(format_args!("read {folder:?}"))?;
        files.retain(|file| file.extension() == Some(OsStr::new("cpp")));
        files.retain(|file| {
            !LEFT_OUT.split(' ').any(|name| file.file_stem() == Some(OsStr::new(name)))
        });
        Ok(files)
    };
    let mut theirs = vec![zig.join("libunwind/src/Unwind-wasm.c")];
    for folder in ["libcxx/src", "libcxx/src/ryu", "libcxx/src/filesystem", "libcxxabi/src"] {
        theirs.extend(sources(&zig.join(folder))?);
    }
    let defines = "-w -DNDEBUG -D_LIBCPP_BUILDING_LIBRARY -D_LIBCXXABI_BUILDING_LIBRARY \
        -DLIBCXX_BUILDING_LIBCXXABI -D_LIBUNWIND_HIDE_SYMBOLS -DLIBC_NAMESPACE=__llvm_libc_common_utils \
        -Ilibcxx/src -Ilibcxx/libc -Ilibunwind/include";
    archive(root, "libc++.a", zig, &theirs, defines)?;
    let runtime = root.join("runtime");
    archive(root, "runtime.a", &runtime, &sources(&runtime)?, "-Wall -Wextra")
}

/// Compiles `sources`, which lie in `folder`, on every core. Paths are relative, so that the library
/// comes out the same wherever it is made.
fn archive(root: &Path, name: &str, folder: &Path, sources: &[PathBuf], flags: &str) -> Result<()> {
    let root = root.canonicalize().step("find the toolchain")?;
    let object = |number: usize| root.join(format!("work/{name}-{number}.o"));
    let queue = Mutex::new(sources.iter().enumerate());
    let next = || queue.lock().expect("nothing panics while it is held").next();
    let work = || -> Result<()> {
        while let Some((number, source)) = next() {
            let is_c = source.extension() == Some(OsStr::new("c"));
            let (tool, standard) = if is_c { ("gcc", "-std=c11") } else { ("g++", "-std=c++23") };
            run(Command::new(root.join("bin").join(tool))
                .current_dir(folder)
                .args([standard, "-O2", "-c"])
                .args(flags.split_whitespace())
                .arg(source.strip_prefix(folder).unwrap_or(source))
                .arg("-o")
                .arg(object(number)))?;
        }
        Ok(())
    };
    thread::scope(|scope| {
        let workers: Vec<_> = crate::cores().iter().map(|_| scope.spawn(work)).collect();
        workers.into_iter().try_for_each(|worker| worker.join().expect("compiling does not panic"))
    })?;
    let library = root.join("lib").join(name);
    let _ = fs::remove_file(&library);
    let objects = (0..sources.len()).map(object);
    run(Command::new(root.join("bin/ar")).arg("rcs").arg(library).args(objects)).map(drop)
}

fn listing(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    let mut paths = paths.collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

fn copy(from: &Path, to: &Path) -> io::Result<()> {
    if !from.is_dir() {
        return fs::copy(from, to).map(drop);
    }
    fs::create_dir_all(to)?;
    let name = |path: &Path| to.join(path.file_name().unwrap_or_default());
    listing(from)?.iter().try_for_each(|path| copy(path, &name(path)))
}
