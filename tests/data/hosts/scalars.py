import numpy as np
import pyopencl as cl


def run(context, queue, cells):
    program = cl.Program(context, open("kernels.cl").read()).build()
    kernel = program.tiled
    kernel.set_scalar_arg_dtypes([None, np.uint64])
    kernel(queue, (64, 64), (8, 8), cells, np.int32(1))
    kernel.set_scalar_arg_dtypes([None, np.uint32])  # host-argument
    kernel.set_scalar_arg_dtypes([None, None, np.uint64])  # host-argument
