// Runs one of the sweep's kernels on an NVIDIA GPU. record.py calls this through ctypes.
extern "C" const char *launch(const void *kernel, Word *rows, int count)
{
    constexpr int THREADS = 128;
    size_t bytes = sizeof(Word) * ROW_WORDS * count;
    Word *on_device = nullptr;
    cudaMalloc(&on_device, bytes);
    cudaMemcpy(on_device, rows, bytes, cudaMemcpyHostToDevice);
    for (int start = 0; start < count; start += THREADS) {
        Word *part = on_device + ROW_WORDS * start;
        void *arguments[] = {&part};
        cudaLaunchKernel(kernel, 1, min(THREADS, count - start), arguments);
    }
    cudaMemcpy(rows, on_device, bytes, cudaMemcpyDeviceToHost);
    cudaFree(on_device);
    cudaError_t error = cudaGetLastError();
    return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
}
