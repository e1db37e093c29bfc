// Prices of European calls, with the logistic approximation of the normal distribution.
static float normal_cdf(float x)
{
    return 1.0f / (1.0f + exp(-1.5976f * x - 0.070566f * x * x * x));
}

kernel void black_scholes(global const float *spot, global const float *strike,
                          global const float *years, float rate, float volatility,
                          global float *call)
{
    size_t i = get_global_id(0);
    float spread = volatility * sqrt(years[i]);
    float d = (log(spot[i] / strike[i]) + rate * years[i]) / spread + 0.5f * spread;
    call[i] = spot[i] * normal_cdf(d) - strike[i] * exp(-rate * years[i]) * normal_cdf(d - spread);
}
