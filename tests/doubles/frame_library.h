#pragma once

// The least that stands between a program and the stand-in driver, as the CUDA runtime does. Python calls it
// through ctypes.
extern "C" {
void frameInit();
void frameLaunch(int microseconds);
void frameWait();
void frameProfile(int isOn);
}
