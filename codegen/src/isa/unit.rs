//! The part of a compute unit that runs an instruction.

use std::borrow::Cow;

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ExecutionUnit {
    Valu,
    Matrix,
    Salu,
    VectorMemory,
    ScalarMemory,
    Lds,
    CacheControl,
    Wait,
    Delay,
    Barrier,
    Branch,
}

/// Inline assembly may be in capitals, as the R600 family's own mnemonics always are.
pub(super) fn usual_spelling(mnemonic: &str) -> Cow<'_, str> {
    match mnemonic.split('_').next() {
        Some("V" | "S" | "DS" | "GLOBAL" | "FLAT" | "BUFFER" | "SCRATCH" | "IMAGE") => {
            mnemonic.to_ascii_lowercase().into()
        }
        _ => mnemonic.into(),
    }
}

impl ExecutionUnit {
    pub fn of(mnemonic: &str) -> Self {
        let mnemonic = usual_spelling(mnemonic);
        let starts = |starts: &str| starts.split(' ').any(|start| mnemonic.starts_with(start));
        match () {
            _ if starts("v_mfma v_smfmac v_wmma v_swmmac") => Self::Matrix,
            _ if starts("v_") => Self::Valu,
            _ if starts("ds_ LDS_") => Self::Lds,
            _ if starts("s_barrier") => Self::Barrier,
            _ if starts("s_delay s_nop s_sleep s_wait_alu s_waitcnt_depctr") => Self::Delay,
            _ if starts("s_wait") => Self::Wait,
            _ if starts(
                "buffer_gl0_inv buffer_gl1_inv buffer_inv buffer_wb global_inv global_wb s_dcache",
            ) =>
            {
                Self::CacheControl
            }
            _ if starts(
                "s_branch s_cbranch s_endpgm s_setpc s_set_pc s_swappc s_swap_pc s_call s_trap",
            ) =>
            {
                Self::Branch
            }
            _ if starts("s_load s_store s_buffer s_memtime s_memrealtime s_atomic s_prefetch") => {
                Self::ScalarMemory
            }
            _ if starts("s_") => Self::Salu,
            _ if starts("global_ flat_ buffer_ tbuffer_ scratch_ image_ tensor_ VTX TEX MEM_") => {
                Self::VectorMemory
            }
            // The R600 family's own control flow, and then its arithmetic.
            _ if starts("ALU JUMP ELSE POP PUSH LOOP END_LOOP CF_END CONTINUE PAD") => Self::Branch,
            _ => Self::Valu,
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Valu => "vector ALU (VALU), once for each active lane",
            Self::Matrix => "matrix unit, across the whole wave",
            Self::Salu => "scalar ALU (SALU), once for the whole wave",
            Self::VectorMemory => "vector memory unit, with an address for each active lane",
            Self::ScalarMemory => "scalar memory unit, through the constant cache",
            Self::Lds => "local data share (LDS) unit",
            Self::CacheControl => "a cache, which it flushes or invalidates",
            Self::Wait | Self::Delay | Self::Barrier => {
                "sequencer, which holds the wave back and runs others meanwhile"
            }
            Self::Branch => "branch unit",
        }
    }
}
