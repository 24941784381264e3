import numpy as np
import pyopencl as cl

SOURCE = "kernel void shift(global int *values, int step) { values[get_global_id(0)] += step; }"


def run(context, queue):
    program = cl.Program(context, SOURCE).build()
    values = cl.Buffer(context, cl.mem_flags.READ_WRITE, 4096)
    program.shift(queue, (1024,), (64,), values, np.int32(1))
    program.shift(queue, (1024,), None, values, np.int64(1))  # host-argument
    program.shift(queue, (1024,), None, values, np.float32(1))  # host-argument
    program.shift(queue, (1024,), None, values)  # host-argument
    program.shift(queue, (1024,), (512,), values, np.int32(1))  # host-launch
    program.shfit(queue, (1024,), None, values, np.int32(1))  # host-kernel-name
    program.get_info(cl.program_info.SOURCE)
