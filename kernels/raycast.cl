// Shades the nearest sphere along a ray from the origin through each pixel.
typedef struct {
    float3 direction;
    float distance;
    int sphere;
} Ray;

// A sphere is its centre and, in w, its radius.
static bool intersect(const Ray *ray, float4 sphere, float *distance)
{
    float along = dot(sphere.xyz, ray->direction);
    float gap = sphere.w * sphere.w - (dot(sphere.xyz, sphere.xyz) - along * along);
    if (gap < 0.0f)
        return false;
    *distance = along - sqrt(gap);
    return true;
}

kernel void raycast(constant float4 *spheres, int count, global float *shade)
{
    int x = get_global_id(0), y = get_global_id(1), n = get_global_size(0);
    Ray ray = {normalize((float3)((float)x / n - 0.5f, (float)y / n - 0.5f, 1.0f)), INFINITY, -1};
    for (int i = 0; i < count; i++) {
        float distance;
        if (intersect(&ray, spheres[i], &distance) && distance < ray.distance) {
            ray.distance = distance;
            ray.sphere = i;
        }
    }
    float light = 0.0f;
    if (ray.sphere >= 0) {
        float3 normal = normalize(ray.direction * ray.distance - spheres[ray.sphere].xyz);
        light = fmax(dot(normal, (float3)(0.0f, 0.6f, -0.8f)), 0.1f);
    }
    shade[y * n + x] = light;
}
