// Comes before a real toolkit's headers, whose atomics clang would otherwise make sequentially consistent.
#pragma once

#define __RADDLE_SCOPES(name, T, ...) __attribute__((device)) T name##_device(T *, __VA_ARGS__);
#include "atomics.h"

#define __nvvm_atom_add_gen_d atomicAdd_device
#define __nvvm_atom_add_gen_f atomicAdd_device
#define __nvvm_atom_add_gen_i atomicAdd_device
#define __nvvm_atom_add_gen_ll atomicAdd_device
#define __nvvm_atom_and_gen_i atomicAnd_device
#define __nvvm_atom_and_gen_ll atomicAnd_device
#define __nvvm_atom_cas_gen_i atomicCAS_device
#define __nvvm_atom_cas_gen_ll atomicCAS_device
#define __nvvm_atom_cas_gen_us atomicCAS_device
#define __nvvm_atom_dec_gen_ui atomicDec_device
#define __nvvm_atom_inc_gen_ui atomicInc_device
#define __nvvm_atom_max_gen_i atomicMax_device
#define __nvvm_atom_max_gen_ll atomicMax_device
#define __nvvm_atom_max_gen_ui atomicMax_device
#define __nvvm_atom_max_gen_ull atomicMax_device
#define __nvvm_atom_min_gen_i atomicMin_device
#define __nvvm_atom_min_gen_ll atomicMin_device
#define __nvvm_atom_min_gen_ui atomicMin_device
#define __nvvm_atom_min_gen_ull atomicMin_device
#define __nvvm_atom_or_gen_i atomicOr_device
#define __nvvm_atom_or_gen_ll atomicOr_device
#define __nvvm_atom_xchg_gen_i atomicExch_device
#define __nvvm_atom_xchg_gen_ll atomicExch_device
#define __nvvm_atom_xor_gen_i atomicXor_device
#define __nvvm_atom_xor_gen_ll atomicXor_device
