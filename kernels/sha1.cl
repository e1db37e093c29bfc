// One SHA-1 compression of each 64-byte block; gives the first word of the state.
inline uint mix_round(int t, uint b, uint c, uint d)
{
    if (t < 20)
        return ((b & c) | (~b & d)) + 0x5a827999;
    if (t < 40)
        return (b ^ c ^ d) + 0x6ed9eba1;
    if (t < 60)
        return ((b & c) | (b & d) | (c & d)) + 0x8f1bbcdc;
    return (b ^ c ^ d) + 0xca62c1d6;
}

kernel void sha1(global const uint *blocks, global uint *digests)
{
    size_t id = get_global_id(0);
    uint w[80];
    for (int t = 0; t < 16; t++)
        w[t] = blocks[id * 16 + t];
    for (int t = 16; t < 80; t++)
        w[t] = rotate(w[t - 3] ^ w[t - 8] ^ w[t - 14] ^ w[t - 16], 1u);

    uint a = 0x67452301, b = 0xefcdab89, c = 0x98badcfe, d = 0x10325476, e = 0xc3d2e1f0;
    for (int t = 0; t < 80; t++) {
        uint next = rotate(a, 5u) + mix_round(t, b, c, d) + e + w[t];
        e = d;
        d = c;
        c = rotate(b, 30u);
        b = a;
        a = next;
    }
    digests[id] = a + 0x67452301;
}
