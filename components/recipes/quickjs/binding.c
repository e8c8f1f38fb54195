// One QuickJS engine, as the Python module `_quickjs`.
//
// Python calls `start(host)` once, and then `evaluate(source, name)`. JavaScript gets the global `native`, whose
// `call(name, ...values)` reaches `host`, and whose `hooks` it must fill in to load modules. Numbers, text, bytes,
// arrays and plain objects are copied across.

#include <Python.h>
#include <stdlib.h>

#include "quickjs.h"

#define STACK_SIZE (4 << 20)
#define STACK_MARGIN (256 << 10)  // For Python's frames, when the deepest call is one to the host.

#define FUNCTION(name) static JSValue name(JSContext *context, JSValueConst self, int count, JSValueConst *values)

static JSRuntime *runtime;
static JSContext *context;
static JSValue native;
static PyObject *host;
static uint64_t random_state;

static PyObject *to_python(JSValueConst value) {
    size_t size;
    if (JS_IsUndefined(value) || JS_IsNull(value)) Py_RETURN_NONE;
    if (JS_IsBool(value)) return PyBool_FromLong(JS_ToBool(context, value));
    if (JS_IsNumber(value)) {
        double number;
        JS_ToFloat64(context, &number, value);
        return fabs(number) < 0x1p53 && number == floor(number) ? PyLong_FromDouble(number) : PyFloat_FromDouble(number);
    }
    if (JS_IsString(value)) {
        const char *text = JS_ToCStringLen(context, &size, value);
        PyObject *string = text ? PyUnicode_DecodeUTF8(text, size, "surrogatepass") : PyErr_NoMemory();
        JS_FreeCString(context, text);
        return string;
    }
    if (JS_GetTypedArrayType(value) == JS_TYPED_ARRAY_UINT8) {
        const uint8_t *bytes = JS_GetUint8Array(context, &size, value);
        return PyBytes_FromStringAndSize((const char *)bytes, bytes ? size : 0);
    }
    int64_t length;
    if (!JS_IsArray(value) || JS_GetLength(context, value, &length))
        return PyErr_Format(PyExc_TypeError, "an argument must be text, a number, a Buffer or an array of those");
    if (Py_EnterRecursiveCall("")) return NULL;
    PyObject *list = PyList_New(length);
    for (int64_t place = 0; list && place < length; place++) {
        JSValue item = JS_GetPropertyInt64(context, value, place);
        PyObject *copy = to_python(item);
        JS_FreeValue(context, item);
        if (copy) PyList_SET_ITEM(list, place, copy);
        else Py_CLEAR(list);
    }
    Py_LeaveRecursiveCall();
    return list;
}

// The host returns only these kinds, and text only without surrogates.
static JSValue to_js(PyObject *value) {
    Py_ssize_t size, place = 0;
    if (PyBool_Check(value)) return JS_NewBool(context, value == Py_True);
    if (PyLong_Check(value) || PyFloat_Check(value)) return JS_NewNumber(context, PyFloat_AsDouble(value));
    if (PyBytes_Check(value))
        return JS_NewUint8ArrayCopy(context, (uint8_t *)PyBytes_AS_STRING(value), PyBytes_GET_SIZE(value));
    if (PyUnicode_Check(value)) {
        PyObject *encoded = PyUnicode_AsEncodedString(value, "utf-8", "surrogatepass");
        if (!encoded) return JS_ThrowOutOfMemory(context);
        JSValue text = JS_NewStringLen(context, PyBytes_AS_STRING(encoded), PyBytes_GET_SIZE(encoded));
        Py_DECREF(encoded);
        return text;
    }
    if (PyList_Check(value) || PyTuple_Check(value)) {
        JSValue array = JS_NewArray(context);
        for (size = PySequence_Fast_GET_SIZE(value); place < size; place++)
            JS_SetPropertyUint32(context, array, place, to_js(PySequence_Fast_GET_ITEM(value, place)));
        return array;
    }
    if (PyDict_Check(value)) {
        JSValue object = JS_NewObject(context);
        for (PyObject *key, *item; PyDict_Next(value, &place, &key, &item);)
            JS_DefinePropertyValueStr(context, object, PyUnicode_AsUTF8(key), to_js(item), JS_PROP_C_W_E);
        return object;
    }
    return JS_UNDEFINED;
}

// A Python exception that ends the script, such as SystemExit, stays set until `evaluate` returns.
static int is_ending(JSRuntime *runtime, void *unused) { return PyErr_Occurred() != NULL; }

static JSValue throw_python_error(void) {
    JSValue error = JS_NewError(context);
    if (PyErr_ExceptionMatches(PyExc_Exception) && !PyErr_ExceptionMatches(PyExc_MemoryError)) {
        PyObject *raised = PyErr_GetRaisedException(), *details = PyObject_CallFunction(host, "sO", "describe", raised);
        Py_DECREF(raised);
        if (details) {
            JS_FreeValue(context, error);
            error = to_js(details);
            Py_DECREF(details);
        }
    }
    if (PyErr_Occurred()) JS_SetUncatchableError(context, error);
    return JS_Throw(context, error);
}

FUNCTION(call) {
    PyObject *arguments = PyErr_Occurred() ? NULL : PyTuple_New(count);
    for (int place = 0; arguments && place < count; place++) {
        PyObject *copy = to_python(values[place]);
        if (copy) PyTuple_SET_ITEM(arguments, place, copy);
        else Py_CLEAR(arguments);
    }
    PyObject *result = arguments ? PyObject_Call(host, arguments, NULL) : NULL;
    Py_XDECREF(arguments);
    if (!result) return throw_python_error();
    JSValue value = to_js(result);
    Py_DECREF(result);
    return value;
}

// Takes ownership of both arguments.
static JSValue call_hook(const char *name, JSValue first, JSValue second) {
    JSValue hooks = JS_GetPropertyStr(context, native, "hooks"), hook = JS_GetPropertyStr(context, hooks, name);
    JSValue result = JS_Call(context, hook, hooks, 2, (JSValueConst[]){first, second});
    JSValue held[] = {hooks, hook, first, second};
    for (int place = 0; place < 4; place++) JS_FreeValue(context, held[place]);
    return result;
}

static JSValue compile_text(JSValueConst source, const char *name, int flags) {
    size_t size;
    const char *text = JS_IsException(source) ? NULL : JS_ToCStringLen(context, &size, source);
    JSValue code = text ? JS_Eval(context, text, size, name, flags | JS_EVAL_FLAG_COMPILE_ONLY) : JS_EXCEPTION;
    JS_FreeCString(context, text);
    if (JS_IsModule(code)) {
        JSValue meta = JS_GetImportMeta(context, JS_VALUE_GET_PTR(code));
        JS_FreeValue(context, call_hook("describe", meta, JS_NewString(context, name)));
    }
    return code;
}

static char *resolve_module(JSContext *context, const char *importer, const char *specifier, void *unused) {
    JSValue found = call_hook("resolve", JS_NewString(context, specifier), JS_NewString(context, importer));
    const char *name = JS_IsException(found) ? NULL : JS_ToCString(context, found);
    char *copy = name ? js_strdup(context, name) : NULL;
    JS_FreeCString(context, name);
    JS_FreeValue(context, found);
    return copy;
}

static JSModuleDef *load_module(JSContext *context, const char *name, void *unused) {
    JSValue source = call_hook("load", JS_NewString(context, name), JS_UNDEFINED);
    JSValue module = compile_text(source, name, JS_EVAL_TYPE_MODULE);
    JS_FreeValue(context, source);
    JS_FreeValue(context, module);  // The context keeps its own reference.
    return JS_IsException(module) ? NULL : JS_VALUE_GET_PTR(module);
}

static void track_rejection(JSContext *context, JSValueConst promise, JSValueConst reason, bool handled, void *unused) {
    JS_FreeValue(context, call_hook("rejected", JS_DupValue(context, promise), JS_NewBool(context, handled)));
}

static JSValue run_compiled(JSContext *context, JSValueConst self, int count, JSValueConst *values, int magic,
                            JSValueConst *code) {
    return JS_EvalFunction(context, JS_DupValue(context, code[0]));
}

// compile(source, name, flags) gives a function that runs the code.
FUNCTION(compile) {
    int flags;
    const char *name = JS_ToInt32(context, &flags, values[2]) ? NULL : JS_ToCString(context, values[1]);
    JSValue code = name ? compile_text(values[0], name, flags) : JS_EXCEPTION;
    JS_FreeCString(context, name);
    if (JS_IsException(code)) return code;
    JSValue run = JS_NewCFunctionData(context, run_compiled, 0, 0, 1, &code);
    JS_FreeValue(context, code);
    return run;
}

FUNCTION(run_jobs) {
    int status;
    for (JSContext *used; (status = JS_ExecutePendingJob(runtime, &used)) > 0;) {}
    return status < 0 ? JS_EXCEPTION : JS_UNDEFINED;
}

// Such as "Map" or "Proxy", whatever the object's prototype says.
FUNCTION(class_name) {
    if (!JS_IsObject(values[0])) return JS_UNDEFINED;
    if (JS_IsProxy(values[0])) return JS_NewString(context, "Proxy");
    JSAtom atom = JS_GetClassName(runtime, JS_GetClassID(values[0]));
    JSValue name = JS_AtomToString(context, atom);
    JS_FreeAtom(context, atom);
    return name;
}

FUNCTION(promise_state) { return JS_NewInt32(context, JS_PromiseState(context, values[0])); }

FUNCTION(promise_result) { return JS_PromiseResult(context, values[0]); }

FUNCTION(proxy_target) { return JS_GetProxyTarget(context, values[0]); }

// SplitMix64. The engine seeds its own generator when it is made, which is once, at build time.
FUNCTION(next_random) {
    uint64_t bits = random_state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return JS_NewFloat64(context, ((bits ^ bits >> 31) >> 11) * 0x1p-53);
}

static const JSCFunctionListEntry natives[] = {
    JS_CFUNC_DEF("call", 1, call),
    JS_CFUNC_DEF("className", 1, class_name),
    JS_CFUNC_DEF("compile", 3, compile),
    JS_CFUNC_DEF("promiseResult", 1, promise_result),
    JS_CFUNC_DEF("promiseState", 1, promise_state),
    JS_CFUNC_DEF("proxyTarget", 1, proxy_target),
    JS_CFUNC_DEF("random", 0, next_random),
    JS_CFUNC_DEF("runJobs", 0, run_jobs),
    JS_PROP_INT32_DEF("ASYNC", JS_EVAL_FLAG_ASYNC, 0),
    JS_PROP_INT32_DEF("MODULE", JS_EVAL_TYPE_MODULE, 0),
};

static PyObject *start(PyObject *module, PyObject *callable) {
    if (!(runtime = JS_NewRuntime()) || !(context = JS_NewContext(runtime))) return PyErr_NoMemory();
    host = Py_NewRef(callable);
    JS_SetMaxStackSize(runtime, STACK_SIZE - STACK_MARGIN);
    JS_SetInterruptHandler(runtime, is_ending, NULL);
    JS_SetModuleLoaderFunc(runtime, resolve_module, load_module, NULL);
    JS_SetHostPromiseRejectionTracker(runtime, track_rejection, NULL);
    native = JS_NewObject(context);
    JS_SetPropertyFunctionList(context, native, natives, sizeof natives / sizeof *natives);
    JSValue global = JS_GetGlobalObject(context);
    JS_SetPropertyStr(context, global, "native", JS_DupValue(context, native));
    JS_FreeValue(context, global);
    Py_RETURN_NONE;
}

static PyObject *seed(PyObject *module, PyObject *number) {
    random_state = PyLong_AsUnsignedLongLongMask(number);
    return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}

__attribute__((noinline)) static PyObject *evaluate_here(const char *source, const char *name) {
    JS_UpdateStackTop(runtime);
    JSValue value = JS_Eval(context, source, strlen(source), name, JS_EVAL_TYPE_GLOBAL);
    if (JS_IsException(value) && !PyErr_Occurred()) {
        value = JS_GetException(context);
        const char *message = JS_ToCString(context, value);
        PyErr_SetString(PyExc_RuntimeError, message ? message : "a script failed");
        JS_FreeCString(context, message);
    }
    JS_FreeValue(context, value);
    return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}

// The component's own stack is 1 MiB, on which JavaScript could recurse only a fifth as deep as under Node.
__attribute__((noinline)) static PyObject *evaluate_on(char *stack_top, const char *source, const char *name) {
#ifdef __wasm__
    char *saved;
    __asm__ volatile(".globaltype __stack_pointer, i32\n"
                     "global.get __stack_pointer\n local.set %0\n local.get %1\n global.set __stack_pointer"
                     : "=&r"(saved)
                     : "r"(stack_top)
                     : "memory");
#endif
    PyObject *result = evaluate_here(source, name);
#ifdef __wasm__
    __asm__ volatile("local.get %0\n global.set __stack_pointer" : : "r"(saved) : "memory");
#endif
    return result;
}

static PyObject *evaluate(PyObject *module, PyObject *arguments) {
    const char *source, *name;
    if (!PyArg_ParseTuple(arguments, "ss", &source, &name)) return NULL;
    char *stack = aligned_alloc(16, STACK_SIZE);
    PyObject *result = stack ? evaluate_on(stack + STACK_SIZE, source, name) : PyErr_NoMemory();
    free(stack);
    return result;
}

static PyMethodDef methods[] = {
    {"start", start, METH_O, "Make the engine. JavaScript's `native.call` calls the argument."},
    {"seed", seed, METH_O, "Seed `native.random`."},
    {"evaluate", evaluate, METH_VARARGS, "Run a script. One that throws raises RuntimeError."},
    {NULL},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_quickjs", NULL, -1, methods};

PyMODINIT_FUNC PyInit__quickjs(void) { return PyModule_Create(&definition); }
