// Bit-fields pack from the lowest bit, and a plain int or char field is signed.
union Packed {
    struct {
        int low : 4;
        unsigned middle : 7;
        bool flag : 1;
        char small : 3;
        long long high : 17;
    } fields;
    unsigned word;
};
extern "C" __global__ void probe(unsigned *out)
{
    unsigned t = threadIdx.x;
    Packed packed;
    packed.word = (t + out[t]) * 0x9e3779b9;
    packed.fields.middle += packed.fields.low;
    packed.fields.high = packed.fields.high / 3 + packed.fields.small;
    out[t] = packed.word + (packed.fields.middle - 200 < 0) + sizeof packed;
}
