#include "host/lab.h"

#include "base/json.h"
#include "base/text.h"
#include "host/installation.h"
#include "images/initramfs.h"
#include "images/lab_modules.h"

/* Room for the lab's own files, and for a guest, the one that it moves to, and its saved state. */
enum { LAB_MEMORY_MB = 640, GUEST_COPIES = 3 };

static bool add_program(json_t *files, const char *inside, const struct arch *arch,
                        const char *name, struct error *err)
{
    AUTO_FREE char *path = installed_file(arch->name, name, err);
    json_object_set_new(files, inside, json_string_nocheck(path));
    return path;
}

static bool gather(struct lab *lab, const struct lab_wish *wish, const char *kernel,
                   const struct fetch_policy *policy, struct error *err)
{
    const struct arch *arch = wish->arch;
    lab->image = wish->libvirt ? lab_image_resolve_libvirt(DEFAULT_SUITE, arch, policy, err)
                               : lab_image_resolve(DEFAULT_SUITE, arch, policy, err);
    if (lab->image)
        lab->files = lab_modules_resolve(kernel, lab->blueprint.kernel, arch, policy, err);
    if (!lab->files)
        return false;
    json_object_update(lab->files, (json_t *)wish->files);
    AUTO_FREE char *agent = text_format("lab/lib/pmuskew/%s/agent", arch->name);
    return add_program(lab->files, "init", arch, "lab-init", err) &&
           add_program(lab->files, "lab/pmuskew", arch, "pmuskew", err) &&
           add_program(lab->files, agent, arch, "agent", err);
}

static struct vm_state state_of(const struct lab *lab)
{
    json_auto_t *contents = json_pack("[s]", lab->config);
    vm_state_stamp(contents, lab->image);
    const char *name;
    json_t *file;
    json_object_foreach (lab->files, name, file)
        vm_state_stamp(contents, json_string_value(file));
    return vm_state_of("lab", &lab->blueprint.spec, contents);
}

bool lab_prepare(struct lab *lab, const struct lab_wish *wish, const struct fetch_policy *policy,
                 struct error *err)
{
    const struct arch *arch = wish->arch;
    const char *kernel = wish->kernel ? wish->kernel : DEFAULT_KERNEL;
    struct blueprint *blueprint = &lab->blueprint;
    lab->config = json_dumps(wish->config, JSON_SORT_KEYS);
    blueprint->kernel = kernel_resolve(kernel, arch, policy, err);
    if (!blueprint->kernel)
        return false;
    AUTO_FREE char *words = guest_emulated_words(arch, wish->append);
    blueprint->append = guest_command_line(arch, words);
    const char *cpu = wish->cpu ? wish->cpu : arch->lab_cpu;
    blueprint->cpu = text_format("%s", text_equal(cpu, "max") ? arch->lab_max_cpu : cpu);
    blueprint->spec = (struct vm_spec){
        .arch = arch,
        .name = "the lab",
        .qemu = arch->qemu,
        .machine = arch->lab_machine,
        .cpu = blueprint->cpu,
        .icount = arch->tcg_icount,
        .vcpus = wish->cpus ? wish->cpus : 1,
        .memory_mb = LAB_MEMORY_MB + GUEST_COPIES * wish->guest_memory_mb,
        .kernel = blueprint->kernel,
        .append = blueprint->append,
        .initramfs = -1,
    };
    if (policy->never)
        return true;
    if (!gather(lab, wish, kernel, policy, err))
        return false;
    if (!wish->cold)
        lab->state = state_of(lab);
    return true;
}

bool lab_resume(struct lab *lab, const struct vm_waker *waker)
{
    /* A state holds the files already. */
    struct error boot_will_tell;
    struct vm_spec *spec = &lab->blueprint.spec;
    spec->initramfs = initramfs_build(NULL, NULL, 0, &boot_will_tell);
    return spec->initramfs >= 0 && vm_state_resume(&lab->state, &lab->vm, spec, waker);
}

static int pack(const struct lab *lab, struct error *err)
{
    AUTO_FREE struct initramfs_entry *entries = initramfs_entries(lab->files);
    size_t count = json_object_size(lab->files);
    entries[count++] = (struct initramfs_entry){.name = LAB_CONFIG, .text = lab->config};
    return initramfs_build(lab->image, entries, count, err);
}

bool lab_boot(struct lab *lab, struct error *err)
{
    struct vm_spec *spec = &lab->blueprint.spec;
    close_fd(&spec->initramfs);
    spec->initramfs = pack(lab, err);
    return spec->initramfs >= 0 && vm_start(&lab->vm, &qemu_launcher, spec, err);
}

void lab_release(struct lab *lab)
{
    vm_stop(&lab->vm);
    blueprint_release(&lab->blueprint);
    vm_state_release(&lab->state);
    json_decref(lab->files);
    free(lab->image);
    free(lab->config);
}

bool lab_follow(struct lab *lab, const struct lab_listener *listener, int seconds,
                struct error *err)
{
    for (const char *line; (line = link_read_line(&lab->vm.link, deadline_in(seconds), err));) {
        if (text_starts_with(line, LAB_FAREWELL))
            return true;
        if (!listener->hear(listener->context, line, err)) {
            link_explain(&lab->vm.link, err);
            break;
        }
    }
    return false;
}
