/* A hipRTC that hands its work to the real one, which it loads with dlmopen(). That one then has a
 * C library of its own, and never calls a worker's open(). The test builds this, and sets REAL. */
#include <dlfcn.h>
#include <unistd.h>

#ifndef REAL
#define REAL "libhiprtc.so"
#endif

/* No function takes more than six arguments, and each of those fits a register. */
typedef long (*function)(long, long, long, long, long, long);

static function find(const char *name)
{
    static void *real;
#ifdef LOOKS_AROUND /* The worker then sees some calls, though none of the compiler's. */
    (void)!access("/dev/null", F_OK);
#endif
    real = real ? real : dlmopen(LM_ID_NEWLM, REAL, RTLD_LAZY);
    return (function)dlsym(real, name);
}

#define FORWARD(NAME)                                                  \
    long hiprtc##NAME(long a, long b, long c, long d, long e, long f); \
    long hiprtc##NAME(long a, long b, long c, long d, long e, long f)  \
    {                                                                  \
        return find("hiprtc" #NAME)(a, b, c, d, e, f);                 \
    }

FORWARD(AddNameExpression)
FORWARD(CompileProgram)
FORWARD(CreateProgram)
FORWARD(DestroyProgram)
FORWARD(GetBitcode)
FORWARD(GetBitcodeSize)
FORWARD(GetCode)
FORWARD(GetCodeSize)
FORWARD(GetErrorString)
FORWARD(GetLoweredName)
FORWARD(GetProgramLog)
FORWARD(GetProgramLogSize)
FORWARD(LinkAddData)
FORWARD(LinkAddFile)
FORWARD(LinkComplete)
FORWARD(LinkCreate)
FORWARD(LinkDestroy)
FORWARD(Version)
