//! Z3's C interface. Loading the library takes a quarter of a short run and most runs never ask it anything, so it is
//! loaded at its first use. No binding crate can do that, and so this file alone has `unsafe` code.

#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use libloading::Library;

const NAME: &str = env!("RADDLE_Z3_NAME");

static LOADED: OnceLock<Result<Z3Api, String>> = OnceLock::new();

/// Any object of Z3's. A context owns all that is made in it.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Z3Handle(*mut c_void);

macro_rules! functions {
    ($($name:ident($($argument:ty),*) $(-> $result:ty)?;)*) => {
        #[allow(non_snake_case)]
        pub struct Z3Api {
            $($name: unsafe extern "C" fn($($argument),*) $(-> $result)?,)*
            _library: Library,
        }

        impl Z3Api {
            fn open(path: &Path) -> Result<Self, libloading::Error> {
                // SAFETY: the library is Z3, the types are those of `z3_api.h`, and it stays loaded with the pointers.
                unsafe {
                    let library = Library::new(path)?;
                    Ok(Self { $($name: *library.get(stringify!($name))?,)* _library: library })
                }
            }
        }
    };
}

functions! {
    Z3_get_full_version() -> *const c_char;
    Z3_mk_context(Z3Handle) -> Z3Handle;
    Z3_del_context(Z3Handle);
    Z3_set_error_handler(Z3Handle, *const c_void);
    Z3_get_error_code(Z3Handle) -> c_int;
    Z3_interrupt(Z3Handle);
    Z3_mk_string_symbol(Z3Handle, *const c_char) -> Z3Handle;
    Z3_mk_params(Z3Handle) -> Z3Handle;
    Z3_params_inc_ref(Z3Handle, Z3Handle);
    Z3_params_set_uint(Z3Handle, Z3Handle, Z3Handle, c_uint);
    Z3_params_set_bool(Z3Handle, Z3Handle, Z3Handle, bool);
    Z3_mk_solver_for_logic(Z3Handle, Z3Handle) -> Z3Handle;
    Z3_solver_inc_ref(Z3Handle, Z3Handle);
    Z3_solver_set_params(Z3Handle, Z3Handle, Z3Handle);
    Z3_solver_from_string(Z3Handle, Z3Handle, *const c_char);
    Z3_solver_check(Z3Handle, Z3Handle) -> c_int;
    Z3_solver_get_statistics(Z3Handle, Z3Handle) -> Z3Handle;
    Z3_stats_inc_ref(Z3Handle, Z3Handle);
    Z3_stats_to_string(Z3Handle, Z3Handle) -> *const c_char;
    Z3_solver_get_model(Z3Handle, Z3Handle) -> Z3Handle;
    Z3_model_inc_ref(Z3Handle, Z3Handle);
    Z3_model_to_string(Z3Handle, Z3Handle) -> *const c_char;
}

/// Why Z3 could not be loaded, if that has been tried.
pub fn load_failure() -> Option<&'static str> {
    LOADED.get()?.as_ref().err().map(String::as_str)
}

impl Z3Api {
    /// The wheel's copy, or the one that the build found, or one on the loader's own path.
    pub fn get() -> Result<&'static Self, &'static str> {
        let load = || {
            let binary = std::env::current_exe().unwrap_or_default();
            let bundled = binary.ancestors().nth(2).map(|prefix| prefix.join(env!("RADDLE_Z3_BUNDLED_IN")).join(NAME));
            let mut paths = bundled.into_iter().chain([Path::new(env!("RADDLE_Z3_FOUND_IN")).join(NAME)]);
            let path = paths.find(|path| path.exists()).unwrap_or_else(|| PathBuf::from(NAME));
            Self::open(&path).map_err(|_| format!("{} could not be loaded", path.display()))
        };
        LOADED.get_or_init(load).as_ref().map_err(String::as_str)
    }

    pub fn version(&self) -> String {
        // SAFETY: it takes nothing, and gives a static string.
        unsafe { copied((self.Z3_get_full_version)()) }
    }
}

/// # Safety
/// `text` is null, or ends in a NUL.
unsafe fn copied(text: *const c_char) -> String {
    // SAFETY: as the caller promises.
    if text.is_null() { String::new() } else { unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned() }
}

/// A solver in a context of its own, so that earlier queries cannot steer it.
pub struct Z3Solver {
    api: &'static Z3Api,
    context: Z3Handle,
    solver: Z3Handle,
}

/// Stops a solver's `check` from another thread.
pub struct Z3Interrupter<'s>(&'s Z3Solver);

// SAFETY: all that it offers is `Z3_interrupt`, which is meant to be called from another thread.
unsafe impl Send for Z3Interrupter<'_> {}

impl Z3Interrupter<'_> {
    pub fn interrupt(&self) {
        // SAFETY: the borrow keeps the context alive.
        unsafe { (self.0.api.Z3_interrupt)(self.0.context) }
    }
}

// SAFETY, of each block below: every handle was made in this context, is not null, and has had its count raised, so it
// lives until `drop`. A string is copied before the next call.
impl Z3Solver {
    /// `None` if Z3 rejects the script.
    pub fn new(api: &'static Z3Api, logic: &CStr, resources: u32, script: &str) -> Option<Self> {
        let script = CString::new(script).ok()?;
        let made = |handle: Z3Handle| (!handle.0.is_null()).then_some(handle);
        unsafe {
            let none = Z3Handle(std::ptr::null_mut());
            let context = made((api.Z3_mk_context)(none))?;
            let mut this = Self { api, context, solver: none };
            (api.Z3_set_error_handler)(context, std::ptr::null());
            let symbol = |name: &CStr| (api.Z3_mk_string_symbol)(context, name.as_ptr());
            this.solver = made((api.Z3_mk_solver_for_logic)(context, symbol(logic)))?;
            (api.Z3_solver_inc_ref)(context, this.solver);
            let parameters = made((api.Z3_mk_params)(context))?;
            (api.Z3_params_inc_ref)(context, parameters);
            (api.Z3_params_set_uint)(context, parameters, symbol(c"rlimit"), resources);
            (api.Z3_params_set_bool)(context, parameters, symbol(c"ctrl_c"), false);
            (api.Z3_solver_set_params)(context, this.solver, parameters);
            (api.Z3_solver_from_string)(context, this.solver, script.as_ptr());
            ((api.Z3_get_error_code)(context) == 0).then_some(this)
        }
    }

    pub fn interrupter(&self) -> Z3Interrupter<'_> {
        Z3Interrupter(self)
    }

    /// Whether the script has a solution, if Z3 can tell.
    pub fn check(&self) -> Option<bool> {
        let answer = unsafe { (self.api.Z3_solver_check)(self.context, self.solver) };
        (answer != 0).then_some(answer > 0)
    }

    /// As an S-expression of keywords and numbers.
    pub fn statistics(&self) -> String {
        self.printed(self.api.Z3_solver_get_statistics, self.api.Z3_stats_inc_ref, self.api.Z3_stats_to_string)
    }

    /// A line `name -> value` for each constant.
    pub fn model(&self) -> String {
        self.printed(self.api.Z3_solver_get_model, self.api.Z3_model_inc_ref, self.api.Z3_model_to_string)
    }

    fn printed(
        &self,
        get: unsafe extern "C" fn(Z3Handle, Z3Handle) -> Z3Handle,
        keep: unsafe extern "C" fn(Z3Handle, Z3Handle),
        print: unsafe extern "C" fn(Z3Handle, Z3Handle) -> *const c_char,
    ) -> String {
        unsafe {
            let object = get(self.context, self.solver);
            if object.0.is_null() {
                return String::new();
            }
            keep(self.context, object);
            copied(print(self.context, object))
        }
    }
}

impl Drop for Z3Solver {
    fn drop(&mut self) {
        // SAFETY: no handle outlives this one. Deleting a context frees all that was made in it.
        unsafe { (self.api.Z3_del_context)(self.context) }
    }
}
