//! What ROCm answers when a host asks about its platform, or about one of its devices.

use anyhow::{Result, ensure};
use itertools::Itertools;
use wavelens_analysis::gpu::{Gpu, Gpus};
use wavelens_analysis::options::BuildOptions;
use wavelens_capture_library::facts::Facts;
use wavelens_capture_library::messages::{Answers, Platform};

use super::cards::card;

const VENDOR: &str = "Advanced Micro Devices, Inc.";
/// ROCm 6.3's. Hosts key their caches by the driver's version, so ours says whose it is.
const DRIVER_VERSION: &str = "3635.0 (HSA1.1,LC) Wavelens";

const EXTENSIONS: &str = "cl_khr_fp64 cl_khr_global_int32_base_atomics \
    cl_khr_global_int32_extended_atomics cl_khr_local_int32_base_atomics \
    cl_khr_local_int32_extended_atomics cl_khr_int64_base_atomics cl_khr_int64_extended_atomics \
    cl_khr_3d_image_writes cl_khr_byte_addressable_store cl_khr_fp16 cl_amd_device_attribute_query \
    cl_amd_media_ops cl_amd_media_ops2 cl_khr_image2d_from_buffer cl_khr_subgroups \
    cl_khr_depth_images ";

/// A GPU that our platform has.
#[derive(Clone)]
pub struct Device {
    pub gpu: Gpu,
    pub board: String,
}

impl Device {
    /// `name` is as `--gpu` takes it, and so may stand for several.
    pub fn named(name: &str) -> Result<Vec<Self>> {
        let device = |gpu: &Gpu| {
            ensure!(
                gpu.is_amdgcn(),
                "ROCm has no driver for {}, so it cannot be captured",
                gpu.name
            );
            let is_of_chip = |product: &&str| {
                Gpus::choose(&[product])
                    .is_ok_and(|chosen| gpu.name.starts_with(&chosen.active().name))
            };
            let is_named = |product: &&str| name.to_lowercase().ends_with(&product.to_lowercase());
            let product = gpu.products().find(is_named).or_else(|| gpu.products().find(is_of_chip));
            let board = match product {
                Some(product) if product.starts_with("MI") => format!("AMD Instinct {product}"),
                Some(product) => format!("AMD Radeon {}", product.trim_start_matches("Radeon ")),
                None => "AMD Radeon Graphics".into(),
            };
            Ok(Self { gpu: gpu.clone(), board })
        };
        Gpus::choose(&[name])?.iter().map(device).collect()
    }

    /// Its target id, in which ROCm spells out the modes.
    pub fn name(&self) -> String {
        let mode = |(mode, usual): (&str, char)| {
            let given = self.gpu.modes().find(|given| given.starts_with(mode));
            let text = given.map_or_else(|| format!("{mode}{usual}"), String::from);
            self.gpu.has_mode(mode).then_some(text)
        };
        let modes = [("sramecc", '+'), ("xnack", '-')].into_iter().filter_map(mode);
        [self.gpu.processor.name.to_owned()].into_iter().chain(modes).join(":")
    }
}

/// The GPU that a real driver's device is, if it is one of AMD's. Mesa has the chip within a longer name.
pub fn gpu_of_device(name: &str, board: &str) -> Option<Gpu> {
    let chosen = |name: &str| Gpus::choose(&[name]).ok().filter(|gpus| gpus.len() == 1);
    let is_amd = name.starts_with("gfx") || name.starts_with("AMD");
    let mut words = name.split([' ', ',', '(', ')']).filter(|_| is_amd);
    let gpu = words.find_map(chosen).or_else(|| chosen(name))?.active().clone();
    // Polaris and Fiji are both gfx803.
    let product = chosen(board.trim_end_matches(" Series")).map(|gpus| gpus.active().clone());
    Some(product.filter(|chip| chip.index == gpu.index && gpu.modes().count() == 0).unwrap_or(gpu))
}

pub fn platform(devices: &[Device]) -> Platform {
    let facts = Facts::default()
        .text(0x0900, "FULL_PROFILE")
        .text(0x0901, "OpenCL 2.1 AMD-APP (3635.0)")
        .text(0x0902, "AMD Accelerated Parallel Processing")
        .text(0x0903, VENDOR)
        .text(0x0904, "cl_khr_icd cl_amd_event_callback ")
        .value(0x0905, 1u64) // CL_PLATFORM_HOST_TIMER_RESOLUTION
        .text(0x0920, "AMD"); // CL_PLATFORM_ICD_SUFFIX_KHR
    Platform { answers: facts.0, devices: devices.iter().zip(0..).map(device).collect() }
}

/// Each comment names the query, less its `CL_DEVICE_`.
fn device((device, index): (&Device, u8)) -> Answers {
    let (gpu, card) = (&device.gpu, card(&device.gpu));
    let memory = card.gibibytes << 30;
    let allocation = memory / 100 * 85 / 8 * 8;
    let version = if gpu.runtime_version() == 200 { "OpenCL 2.0 " } else { "OpenCL 1.2 " };
    let wave_size = gpu.wave_size(&BuildOptions::default());
    let simd_width = if wave_size == 32 { 32 } else { 16 };
    let mut topology = [0; 24];
    // A bus that no real card is likely to be on, since hosts look for their device's fans by it.
    (topology[0], topology[21], topology[22], topology[23]) = (1, 0xFD, index / 8, index % 8);
    let texts = [
        (0x102B, &*device.name()), // NAME
        (0x102C, VENDOR),          // VENDOR
        (0x102D, DRIVER_VERSION),  // CL_DRIVER_VERSION
        (0x102E, "FULL_PROFILE"),  // PROFILE
        (0x102F, version),         // VERSION
        (0x1030, EXTENSIONS),      // EXTENSIONS
        (0x103D, "OpenCL C 2.0 "), // OPENCL_C_VERSION
        (0x103F, ""),              // BUILT_IN_KERNELS
        (0x4038, &device.board),   // BOARD_NAME_AMD
    ];
    let numbers: &[(&[u32], u32)] = &[
        (&[0x1001], 0x1002),                            // VENDOR_ID
        (&[0x1002, 0x1043], card.compute_units), // MAX_COMPUTE_UNITS, PARTITION_MAX_SUB_DEVICES
        (&[0x1003], 3),                          // MAX_WORK_ITEM_DIMENSIONS
        (&[0x1006, 0x1036], 4),                  // The preferred and native widths of char,
        (&[0x1007, 0x1037], 2),                  // of short,
        (&[0x1008, 0x1009, 0x100A, 0x100B, 0x1034], 1), // and of the other types
        (&[0x1038, 0x1039, 0x103A, 0x103B, 0x103C], 1),
        (&[0x100C], card.megahertz),               // MAX_CLOCK_FREQUENCY
        (&[0x100D], 64),                           // ADDRESS_BITS
        (&[0x100E], 128),                          // MAX_READ_IMAGE_ARGS
        (&[0x100F, 0x1021], 8),                    // MAX_WRITE_IMAGE_ARGS, MAX_CONSTANT_ARGS
        (&[0x104C], 64),                           // MAX_READ_WRITE_IMAGE_ARGS
        (&[0x1016], gpu.has_images().into()),      // IMAGE_SUPPORT
        (&[0x1018, 0x1055, 0x1056], 16), // MAX_SAMPLERS, and pipes' arguments and reservations
        (&[0x1019], 2048),               // MEM_BASE_ADDR_ALIGN
        (&[0x101A], 128),                // MIN_DATA_TYPE_ALIGN_SIZE
        (&[0x101C], 2),                  // GLOBAL_MEM_CACHE_TYPE: read and write
        (&[0x101D], 64),                 // GLOBAL_MEM_CACHELINE_SIZE
        (&[0x1022], 1),                  // LOCAL_MEM_TYPE: local
        (&[0x4047], gpu.local_memory),   // LOCAL_MEM_SIZE_PER_COMPUTE_UNIT_AMD
        (&[0x1024, 0x1035, 0x4049], 0),  // Error correction, unified memory, thread traces
        (&[0x1026, 0x1027, 0x1028, 0x103E], 1), // Little-endian; it, a compiler and a linker are there
        (&[0x1047, 0x1048, 0x1051], 1),         // References, user sync, MAX_ON_DEVICE_QUEUES
        (&[0x104A, 0x104B], 256),               // The alignments of an image's pitch and base
        (&[0x104F], 256 << 10),                 // QUEUE_ON_DEVICE_PREFERRED_SIZE
        (&[0x1050], 8 << 20),                   // QUEUE_ON_DEVICE_MAX_SIZE
        (&[0x1052], 1024),                      // MAX_ON_DEVICE_EVENTS
        (&[0x1057], allocation as u32),         // PIPE_MAX_PACKET_SIZE
        (&[0x1058, 0x1059, 0x105A], 0),         // The preferred alignments of atomics
        (&[0x4034, 0x404D], 0),                 // PCIE_ID_AMD, real-time queues
        (&[0x404E], card.compute_units),        // Real-time compute units
        (&[0x4040, 0x4045], 4),                 // SIMD_PER_COMPUTE_UNIT_AMD, a channel's banks
        (&[0x4041], simd_width),                // SIMD_WIDTH_AMD
        (&[0x4042], 1),                         // SIMD_INSTRUCTION_WIDTH_AMD
        (&[0x4043], wave_size),                 // WAVEFRONT_WIDTH_AMD
        (&[0x4044, 0x404C], 8),                 // Memory channels, asynchronous queues
        (&[0x4046], 256),                       // GLOBAL_MEM_CHANNEL_BANK_WIDTH_AMD
        (&[0x4048], 32),                        // LOCAL_MEM_BANKS_AMD
        (&[0x404A], gpu.isa_version() / 1000),  // GFXIP_MAJOR_AMD
        (&[0x404B], gpu.isa_version() / 100 % 10), // GFXIP_MINOR_AMD
    ];
    // Sizes, flags and pointers.
    let wide_numbers: &[(&[u32], u64)] = &[
        (&[0x1000], 4),                             // TYPE: GPU
        (&[0x1004, 0x4030], 256),                   // MAX_WORK_GROUP_SIZE, and AMD's preferred one
        (&[0x4031, 0x1017], 1024),                  // MAX_WORK_GROUP_SIZE_AMD, MAX_PARAMETER_SIZE
        (&[0x1010, 0x1020, 0x104D], allocation), // The largest buffer, constant buffer and variable
        (&[0x1011, 0x1012, 0x1013, 0x1014], 16384), // The widths and heights of images
        (&[0x1015, 0x1041], 8192),               // IMAGE3D_MAX_DEPTH, IMAGE_MAX_ARRAY_SIZE
        (&[0x1040], 1 << 27),                    // IMAGE_MAX_BUFFER_SIZE
        (&[0x101B], 0xBF),                       // SINGLE_FP_CONFIG
        (&[0x1032], 0x3F),                       // DOUBLE_FP_CONFIG
        (&[0x1033, 0x4036], 0),                  // HALF_FP_CONFIG, PROFILING_TIMER_OFFSET_AMD
        (&[0x101E, 0x4033], 16 << 10),           // The cache, and the preferred constant buffer
        (&[0x101F, 0x1054], memory),             // GLOBAL_MEM_SIZE, and that for variables
        (&[0x1023], gpu.local_memory.into()),    // LOCAL_MEM_SIZE
        (&[0x1025, 0x1029], 1),                  // The timer's resolution; it runs kernels only
        (&[0x102A], 2),                          // QUEUE_ON_HOST_PROPERTIES: profiling
        (&[0x104E], 3),                          // QUEUE_ON_DEVICE_PROPERTIES: out of order too
        (&[0x1053], 3),                          // SVM_CAPABILITIES: coarse and fine buffers
        (&[0x1042, 0x1044, 0x1045, 0x1046], 0),  // It is no part of a device, and has no parts
        (&[0x1049], 4 << 20),                    // PRINTF_BUFFER_SIZE
    ];
    let facts = Facts::default()
        .value(0x1005, [1024usize; 3]) // MAX_WORK_ITEM_SIZES
        .value(0x4037, topology) // TOPOLOGY_AMD
        .value(0x4039, [memory >> 10; 2]); // GLOBAL_FREE_MEMORY_AMD
    let facts = texts.into_iter().fold(facts, |facts, (query, text)| facts.text(query, text));
    with_rows(with_rows(facts, numbers), wide_numbers).0
}

fn with_rows<T: Copy>(facts: Facts, rows: &[(&[u32], T)]) -> Facts {
    let each =
        rows.iter().flat_map(|(queries, value)| queries.iter().map(|query| (*query, *value)));
    each.fold(facts, |facts, (query, value)| facts.value(query, value))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn real_devices_are_known_by_their_names() {
        let named = |name, board| gpu_of_device(name, board).map(|gpu| gpu.name);
        assert_eq!(named("gfx90a:sramecc+:xnack-", "").unwrap(), "gfx90a:sramecc+:xnack-");
        assert_eq!(named("gfx803", "Radeon RX 580 Series").unwrap(), "polaris10");
        assert_eq!(
            named("AMD Radeon RX 580 Series (radeonsi, polaris10, LLVM 15)", "").unwrap(),
            "polaris10"
        );
        assert_eq!(named("pthread-znver3-AMD EPYC 7B13", ""), None);
        assert_eq!(named("cpu-znver4-AMD Ryzen 7 7840U w/ Radeon 780M Graphics", ""), None);
    }

    #[test]
    fn no_query_has_two_answers() {
        let platform = platform(&Device::named("MI300X").unwrap());
        assert_eq!(platform.devices[0].iter().map(|(query, _)| query).duplicates().count(), 0);
    }
}
