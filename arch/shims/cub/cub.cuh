/* The common part of CUB: warp and block reductions and scans, and block loads and stores. The
 * device-wide algorithms are only declared, for host code; their kernels do not enter the object.
 */
#ifndef KILN_CUB_CUH
#define KILN_CUB_CUH

#include <cuda_runtime.h>
#include <kiln/compat/cub_block.h>
#include <kiln/compat/cub_warp.h>

#define CUB_VERSION 200500

#ifdef KILN_HOST_CODE
namespace cub
{
#include <kiln/names/cub_device.h>
}
#endif

#endif
