// The discrete Fourier transform of a real signal, by its definition.
kernel void dft(global const float *signal, int n, global float2 *spectrum)
{
    int k = get_global_id(0);
    float2 sum = (float2)(0.0f, 0.0f);
    for (int t = 0; t < n; t++) {
        float angle = -2.0f * M_PI_F * (k * t % n) / n;
        sum += signal[t] * (float2)(cos(angle), sin(angle));
    }
    spectrum[k] = sum;
}
