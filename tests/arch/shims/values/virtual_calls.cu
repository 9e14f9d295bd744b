// Neighbouring threads call different overrides of a virtual function.
struct Shape {
    __device__ virtual unsigned area(unsigned size) const { return size; }
};
struct Square : Shape {
    __device__ unsigned area(unsigned size) const override { return size * size; }
};
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x;
    Shape line;
    Square square;
    const Shape *shape = t % 3 == out[t] ? &square : &line;
    out[t] = shape->area(t + 2);
}
