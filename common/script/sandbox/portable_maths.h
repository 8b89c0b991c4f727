// The C library's functions of these names, from exactly rounded operations alone, so that every
// processor gives the same bits. Angles are in radians. Results are within an ulp, and exact
// wherever a double can hold the true one.
#pragma once

double portable_sin(double x);
double portable_cos(double x);
double portable_tan(double x);
double portable_asin(double x);
double portable_acos(double x);
double portable_atan2(double y, double x);

double portable_exp(double x);
double portable_log(double x);
double portable_log_base(double x, double base);
double portable_pow(double x, double y);
