/* What Go programs need of Windows 10 and Wine 8 lacks. Go loads this library as it starts. */
#include <string.h>
#include <windows.h>
#include <winternl.h>

BOOLEAN NTAPI SystemFunction036(PVOID buffer, ULONG length);

__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE buffer, SIZE_T length) {
	return SystemFunction036(buffer, length);
}

typedef NTSTATUS(NTAPI *SetInformation)(HANDLE, PVOID, PVOID, ULONG, ULONG);
static SetInformation wineSetInformation;

/* os.RemoveAll tries a newer way to delete, and falls back only on the answer that Windows gives
   where that way is missing. Wine gives another. */
static NTSTATUS NTAPI setInformation(HANDLE file, PVOID io, PVOID data, ULONG size, ULONG kind) {
	const NTSTATUS notImplemented = 0xC0000002, invalidInfoClass = 0xC0000003;
	NTSTATUS status = wineSetInformation(file, io, data, size, kind);
	return status == notImplemented ? invalidInfoClass : status;
}

/* Go looks NtSetInformationFile up by name, so this process's table of ntdll's exports is made to
   lead to the function above. An entry is an unsigned 32-bit offset from ntdll's start. */
BOOL WINAPI DllMain(HINSTANCE self, DWORD reason, LPVOID unused) {
	if (reason != DLL_PROCESS_ATTACH) return TRUE;
	char *ntdll = (char *)GetModuleHandleA("ntdll.dll");
	wineSetInformation = (SetInformation)GetProcAddress((HMODULE)ntdll, "NtSetInformationFile");
	IMAGE_NT_HEADERS *headers = (void *)(ntdll + ((IMAGE_DOS_HEADER *)ntdll)->e_lfanew);
	IMAGE_EXPORT_DIRECTORY *exports =
		(void *)(ntdll + headers->OptionalHeader.DataDirectory[0].VirtualAddress);
	DWORD *entries = (void *)(ntdll + exports->AddressOfFunctions), protection;
	for (DWORD i = 0; i < exports->NumberOfFunctions; i++) {
		if (ntdll + entries[i] != (char *)wineSetInformation) continue;
		VirtualProtect(&entries[i], sizeof(DWORD), PAGE_READWRITE, &protection);
		entries[i] = (char *)setInformation - ntdll;
	}
	return TRUE;
}
